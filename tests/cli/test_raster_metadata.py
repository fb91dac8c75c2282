"""Bands, depths, units, sentinels, sidecars and block layouts of a DEM are read correctly or refused."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    compute_raster,
    create_spatial_reference,
    create_valley,
    read_features,
    read_raster,
    run_expecting_error,
    run_thalweg,
    write_raster,
)
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal

US_FOOT = 1200 / 3937


def label_band(path, unit="", **metadata):
    dataset = gdal.Open(str(path), gdal.GA_Update)
    dataset.GetRasterBand(1).SetUnitType(unit)
    dataset.GetRasterBand(1).SetMetadata(metadata)
    return path


def test_default_band_of_several_is_reported():
    dem = write_raster("dem.tif", [create_valley(21), create_valley(21).T])
    assert "--band" in run_thalweg("filled", dem, "default.tif").stderr
    assert "--band" not in run_thalweg("filled", dem, "first.tif", "--band", 1).stderr
    assert_array_equal(read_raster("default.tif"), create_valley(21))


def test_float_alpha_band_is_a_mask():
    write_raster("source.tif", create_valley(21), nodata=create_valley(21)[0, 0].item())
    gdal.Warp("dem.tif", "source.tif", dstAlpha=True, dstNodata="None")
    assert "band" not in run_thalweg("filled", "dem.tif", "filled.tif").stderr
    assert_array_equal(read_raster("filled.tif"), read_raster("source.tif"))


@pytest.mark.parametrize(
    ("crs", "unit_metres", "attributes", "options"),
    [
        ("EPSG:32633+5715", 1, {}, []),
        ("EPSG:32633+5715", 1, {}, ["GEOTIFF_VERSION=1.0"]),
        ("EPSG:32633+6358", US_FOOT, {}, []),
        ("EPSG:32633", 1, {"positive": "down"}, []),
        ("EPSG:32633", 1, {"standard_name": "sea_floor_depth_below_geoid"}, []),
        ("EPSG:32633", 1, {"unit": "metres below sea level"}, []),
    ],
)
def test_depths_become_heights(crs, unit_metres, attributes, options):
    heights = create_valley(21).astype(np.float64) - 200
    heights[10, 10] -= 3
    expected = compute_raster("filled", write_raster("heights.tif", heights))
    dem = write_raster("depths.tif", -heights / unit_metres, crs=crs, options=options)
    if attributes:
        label_band(dem, **attributes)
    assert_allclose(compute_raster("filled", dem) * unit_metres, expected)
    output_crs = gdal.Open("filled.tif").GetSpatialRef()
    assert output_crs.IsSame(create_spatial_reference("EPSG:32633"))
    run_thalweg("filled", "filled.tif", "again.tif")
    assert_array_equal(read_raster("again.tif"), read_raster("filled.tif"))


def test_lines_on_depths_have_heights():
    dem = write_raster("depths.tif", 200 - create_valley(21), crs="EPSG:32633+5715")
    run_thalweg("streamlines", dem, "lines.gpkg")
    z_values = [point[2] for line in read_features("lines.gpkg") for point in line["geometry"].GetPoints()]
    assert -201 < min(z_values) < max(z_values) < -187


def test_netcdf_depths_become_heights():
    source = label_band(write_raster("depths.tif", 200 - create_valley(21)), positive="down")
    gdal.Translate("depths.nc", str(source))
    assert_allclose(compute_raster("filled", "depths.nc"), create_valley(21) - 200)


@pytest.mark.parametrize(
    ("unit", "unit_metres"),
    [("0.1 m", 0.1), ("10cm", 0.1), ("US survey foot", US_FOOT), ("Feet above sea level", 0.3048)],
)
def test_band_unit_is_matched_whole(unit, unit_metres, valley_dem):
    dem = label_band(write_raster("scaled.tif", create_valley(21) / unit_metres), unit)
    expected = compute_raster("wetness", valley_dem)
    assert_allclose(compute_raster("wetness", dem), expected, atol=1e-3)
    run_thalweg("filled", dem, "filled.tif")
    assert_allclose(compute_raster("wetness", "filled.tif"), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("unit", "crs"),
    [
        *[(unit, "EPSG:32633") for unit in ("m x 100", "m/s", "m-1", "-1 m", "degC")],
        ("cm", "EPSG:32633+5773"),
    ],
)
def test_unknown_or_conflicting_band_unit_is_refused(unit, crs):
    dem = label_band(write_raster("dem.tif", create_valley(21), crs=crs), unit)
    assert "--z-unit" in run_expecting_error("area", dem, "area.tif")
    assert_array_equal(compute_raster("filled", dem, "--z-unit", "cm"), create_valley(21))
    assert not gdal.Open("filled.tif").GetSpatialRef().IsVertical()


def test_assumed_feet_are_reported():
    dem = write_raster("dem.tif", create_valley(21), cell=30, crs="EPSG:2264")
    assert "--z-unit" in run_thalweg("area", dem, "assumed.tif").stderr
    assert "--z-unit" not in run_thalweg("area", label_band(dem, "ft"), "declared.tif").stderr


@pytest.mark.parametrize("options", [[], ["--tile-rows", 128]])
@pytest.mark.parametrize("collar", [-9999, -32768])
def test_sentinel_in_continuous_terrain_is_data(collar, options):
    heights = (-9869 - np.indices((300, 21))[0]).astype(np.int16)
    heights[120:140] = heights[130]
    heights[119], heights[140] = -9998, -10000
    heights[200] = -9999
    heights[199], heights[201] = -9990, -10010
    expected = heights.astype(np.float64)
    heights[20:24, 5:9] = heights[60, 10] = heights[170:, :2] = collar
    expected[20:24, 5:9] = expected[60, 10] = expected[170:, :2] = np.nan
    filled = compute_raster("filled", write_raster("dem.tif", heights, cell=450), *options)
    assert_array_equal(np.isnan(filled), np.isnan(expected))


def test_sentinel_at_the_bottom_of_a_valley_is_data():
    assert np.isfinite(compute_raster("filled", write_raster("dem.tif", create_valley(21) - 9999))).all()


@pytest.mark.parametrize("name", ["dem.asc", "dem.bil", "dem.xyz"])
@pytest.mark.sanitize
def test_prj_sidecar_is_parsed_or_refused(name):
    gdal.Translate(name, str(write_raster("source.tif", create_valley(21), crs=None)))
    crs = create_spatial_reference("EPSG:32633")
    for prefix, wkt_format in [("", "WKT2"), ("\ufeff", "WKT1_ESRI"), ("\n", "WKT1_ESRI")]:
        Path("dem.prj").write_text(prefix + crs.ExportToWkt([f"FORMAT={wkt_format}"]), encoding="utf-8")
        compute_raster("filled", name)
        assert gdal.Open("filled.tif").GetSpatialRef().IsSame(crs)
    Path("dem.prj").write_text('PROJCS["truncated",GEOGCS[')
    assert "dem.prj" in run_expecting_error("filled", name, "refused.tif")
    assert_allclose(compute_raster("filled", name, "--crs", "EPSG:32633"), create_valley(21), atol=1e-6)


def test_nodata_nan_overrides_a_job_file():
    Path("job.json").write_text(json.dumps({"nodata": 0}))
    dem = write_raster("dem.tif", create_valley(21))
    assert np.isnan(compute_raster("filled", dem, "--config", "job.json")[20, 10])
    assert compute_raster("filled", dem, "--config", "job.json", "--nodata", "nan")[20, 10] == 0


def test_block_larger_than_the_memory_limit_is_refused():
    options = ["COMPRESS=DEFLATE", "BLOCKYSIZE=3000"]
    write_raster("dem.tif", np.zeros((3000, 3000)), options=options)
    gdal.BuildVRT("dem.vrt", ["dem.tif"]).FlushCache()
    for dem in ("dem.tif", "dem.vrt"):
        assert "TILED=YES" in run_expecting_error("filled", dem, "filled.tif", "--memory", "256M")


@pytest.mark.parametrize("options", [["BLOCKYSIZE=600"], ["TILED=YES", "BLOCKXSIZE=512", "BLOCKYSIZE=512"]])
def test_large_blocks_are_read_in_parts(options):
    heights = np.add.outer(np.arange(600), np.arange(2000)).astype(np.float64)
    dem = write_raster("dem.tif", heights, options=["COMPRESS=DEFLATE", *options])
    assert_array_equal(compute_raster("filled", dem, "--memory", "202M", "--tile-rows", 128), heights)
