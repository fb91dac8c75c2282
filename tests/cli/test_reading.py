"""Results are independent of the DEM's encoding, and a raster that is not a DEM is rejected."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    compute_raster,
    create_spatial_reference,
    create_valley,
    read_raster,
    run_expecting_error,
    run_thalweg,
    write_features,
    write_raster,
)
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal

pytestmark = pytest.mark.sanitize

US_FOOT = 1200 / 3937


@pytest.fixture(scope="module")
def valley_area(tmp_path_factory):
    directory = tmp_path_factory.mktemp("clean")
    run_thalweg("area", write_raster(directory / "dem.tif", create_valley(21)), directory / "area.tif")
    return read_raster(directory / "area.tif")


def compute_report(dem, *options):
    run_thalweg("map", dem, "map", "--products", "area", "--overwrite", *options)
    return json.loads(Path("map/report.json").read_text())


def pad_valley(value, data_type=np.float32):
    return np.pad(create_valley(21).astype(data_type), 2, constant_values=value)


@pytest.mark.parametrize(
    ("border", "declared_nodata", "options"),
    [
        (-9999, -9999, []),
        (999, 999, []),
        (7777, None, ["--nodata", 7777]),
        (np.nan, None, []),
        (-3.4028230607e38, -3.4028234664e38, []),
        *[(value, None, []) for value in (-9999, -32768, 3.4e38, -3.4e38, np.inf, 999, -999, 32767)],
    ],
)
def test_nodata_is_excluded(border, declared_nodata, options, valley_area):
    area = compute_raster(
        "area", write_raster("dem.tif", pad_valley(border), nodata=declared_nodata), *options
    )
    assert_array_equal(area, np.pad(valley_area, 2, constant_values=np.nan))


def test_mask_band_marks_nodata(valley_area):
    dataset = gdal.Open(str(write_raster("dem.tif", pad_valley(5))), gdal.GA_Update)
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(np.pad(np.full((21, 21), 255), 2))
    del dataset
    assert_array_equal(compute_raster("area", "dem.tif"), np.pad(valley_area, 2, constant_values=np.nan))


def test_undeclared_sentinels_are_reported():
    assert "184 cells" in compute_report(write_raster("dem.tif", pad_valley(-9999)))["notices"][0]


@pytest.mark.parametrize("heights", [create_valley(21) - 5, 999 - create_valley(21), create_valley(21) - 999])
def test_zero_negative_and_sentinel_like_heights_are_data(heights):
    assert not np.isnan(compute_raster("filled", write_raster("dem.tif", heights))).any()


@pytest.mark.parametrize(
    "options",
    [
        ["COMPRESS=LZW", "PREDICTOR=2"],
        ["COMPRESS=DEFLATE", "PREDICTOR=3", "TILED=YES", "BLOCKXSIZE=16", "BLOCKYSIZE=16"],
        ["BLOCKYSIZE=1", "ENDIANNESS=BIG"],
    ],
)
def test_compression_layout_and_byte_order_do_not_change_results(options, valley_area):
    assert_array_equal(
        compute_raster("area", write_raster("dem.tif", create_valley(21), options=options)), valley_area
    )


def test_band_scale_and_offset_are_applied(valley_area):
    dataset = gdal.Open(str(write_raster("dem.tif", np.rint(create_valley(21) * 10 - 50).astype("i2"))), 1)
    dataset.GetRasterBand(1).SetScale(0.1)
    dataset.GetRasterBand(1).SetOffset(5)
    del dataset
    assert_allclose(compute_raster("area", "dem.tif"), valley_area, rtol=1e-5)
    assert_allclose(compute_raster("filled", "dem.tif"), create_valley(21), atol=1e-6)


def test_float64_is_filled_exactly():
    heights = 1000 + create_valley(21).astype(np.float64) * 1e-7
    assert_array_equal(compute_raster("filled", write_raster("dem.tif", heights)), heights)


def test_band_option_selects_a_band_of_a_zipped_dem(valley_area):
    write_raster("dem.tif", [create_valley(21).T, create_valley(21)])
    with zipfile.ZipFile("dem.zip", "w") as archive:
        archive.write("dem.tif")
    assert_array_equal(compute_raster("area", "/vsizip/dem.zip/dem.tif", "--band", 2), valley_area)
    assert "from 1 to 2" in run_expecting_error("area", "dem.tif", "out.tif", "--band", 3)


@pytest.mark.parametrize(
    ("reorient", "transform"),
    [
        (np.flipud, (WEST, 1, 0, NORTH - 21, 0, 1)),
        (np.fliplr, (WEST + 21, -1, 0, NORTH, 0, -1)),
        (np.transpose, (WEST, 0, 1, NORTH, -1, 0)),
    ],
)
def test_mirrored_and_rotated_rasters_match_north_up(reorient, transform):
    row, column = np.indices((21, 21))
    plane = (-0.1 * row - 0.2 * column).astype(np.float32)
    north_up = write_raster("north_up.tif", plane)
    reoriented_dem = write_raster("other.tif", reorient(plane), transform=transform)
    for product in ("area", "azimuth"):
        assert_allclose(
            reorient(compute_raster(product, reoriented_dem)), compute_raster(product, north_up), rtol=1e-4
        )


def test_multithreaded_read_is_exact():
    heights = np.add.outer(np.arange(1500), np.arange(1100)).astype(np.float32)
    dem = write_raster("dem.tif", heights, options=["TILED=YES"], transform=(WEST, 1, 0, NORTH, 0, 1))
    assert_array_equal(compute_raster("filled", dem), heights)


def test_degrees_become_ground_metres():
    arc_second = 1 / 3600
    dem = write_raster(
        "dem.tif", create_valley(21), transform=(10, arc_second, 0, 60, 0, -arc_second), crs="EPSG:4326"
    )
    report = compute_report(dem)
    assert_allclose(report["dem"]["cell_size_m"], [15.50, 30.95], atol=0.01)
    assert report["area_total_m2"] == pytest.approx(21 * 21 * 15.5 * 30.95, rel=1e-3)


def test_web_mercator_becomes_ground_metres():
    dem = write_raster("dem.tif", create_valley(21), transform=(0, 10, 0, 8399738, 0, -10), crs="EPSG:3857")
    assert_allclose(compute_report(dem)["dem"]["cell_size_m"], [5.013, 5.004], atol=0.001)


def test_degrees_without_a_crs_are_refused():
    dem = write_raster("dem.tif", create_valley(21), transform=(10, 0.001, 0, 60, 0, -0.001), crs=None)
    assert "--crs" in run_expecting_error("area", dem, "area.tif")
    assert compute_report(dem, "--crs", "EPSG:4326")["dem"]["cell_size_m"][0] == pytest.approx(55.8, abs=0.1)
    assert gdal.Open("map/area.tif").GetSpatialRef().GetAuthorityCode(None) == "4326"
    assert compute_report(dem, "--crs", "local")["dem"]["cell_size_m"][0] == pytest.approx(0.001)
    assert "--crs" in run_expecting_error("area", dem, "area.tif", "--crs", "EPSG:0")
    assert "--crs" in run_expecting_error(
        "area", write_raster("metres.tif", create_valley(21), crs="EPSG:4326"), "area.tif"
    )


@pytest.mark.parametrize(
    ("crs", "cell", "height_unit", "band_unit", "options"),
    [
        ("EPSG:2229", 1 / US_FOOT, US_FOOT, "", []),
        ("EPSG:2229", 1 / US_FOOT, 1, "metre", []),
        ("EPSG:32611+6360", 1, US_FOOT, "", []),
        ("EPSG:32611", 1, 0.3048, "Feet", []),
        ("EPSG:32611", 1, 0.01, "ft", ["--z-unit", "cm"]),
    ],
)
def test_horizontal_and_vertical_units_are_converted(crs, cell, height_unit, band_unit, options, valley_dem):
    origin = (6_500_000, 1_800_000) if cell > 1 else (WEST, NORTH)
    heights = (create_valley(21) / height_unit).astype(np.float32)
    write_raster("dem.tif", heights, crs=crs, transform=(origin[0], cell, 0, origin[1], 0, -cell))
    if band_unit:
        dataset = gdal.Open("dem.tif", gdal.GA_Update)
        dataset.GetRasterBand(1).SetUnitType(band_unit)
        del dataset
    assert_allclose(
        compute_raster("wetness", "dem.tif", *options), compute_raster("wetness", valley_dem), atol=1e-3
    )
    assert_array_equal(compute_raster("filled", "dem.tif", *options), heights)


def test_polygon_and_raster_masks_match_a_clipped_dem():
    dem = write_raster("dem.tif", create_valley(21))
    inside = np.zeros((21, 21), np.uint8)
    inside[4:16, 2:18] = 1
    expected = compute_raster(
        "area", write_raster("clipped.tif", np.where(inside, create_valley(21), np.nan))
    )
    box = [(WEST + x, NORTH - y) for x, y in [(2, 4), (18, 4), (18, 16), (2, 16), (2, 4)]]
    write_features("mask.gpkg", ["POLYGON((" + ",".join(f"{x} {y}" for x, y in box) + "))"])
    gdal.VectorTranslate("degrees.geojson", "mask.gpkg", dstSRS="EPSG:4326")
    write_raster("same.tif", inside)
    write_raster("coarse.tif", inside[::2, ::2], cell=2, crs=None)
    for mask in ("mask.gpkg", "degrees.geojson", "same.tif", "coarse.tif"):
        assert_array_equal(compute_raster("area", dem, "--mask", mask), expected, mask)
    write_features("far.gpkg", ["POLYGON((0 0,1 0,1 1,0 0))"])
    assert "far.gpkg leaves no cell" in run_expecting_error("area", dem, "out.tif", "--mask", "far.gpkg")


def test_weights_are_resampled_to_the_dem_grid(valley_dem, valley_area):
    write_raster("fine.tif", np.tile(np.float32([[1, 5], [5, 1]]), (21, 21)), cell=0.5)
    degrees = (14.99, 0.001, 0, 45.16, 0, -0.001)
    write_raster("coarse.tif", np.full((20, 20), 3, np.int16), transform=degrees, crs="EPSG:4326")
    write_raster("same.tif", np.full((21, 21), 3, np.float32))
    for weights in ("fine.tif", "coarse.tif", "same.tif"):
        assert_allclose(compute_raster("area", valley_dem, "--weights", weights), 3 * valley_area, rtol=1e-4)
    write_raster("far.tif", np.ones((5, 5)), transform=(0, 1, 0, 0, 0, -1))
    assert "no data over the DEM" in run_expecting_error(
        "area", valley_dem, "out.tif", "--weights", "far.tif"
    )


@pytest.mark.parametrize(("cell", "sentinel"), [(1, -9999), (0.5, -32768), (3, -3.4e38)])
def test_weights_may_be_huge_and_hold_sentinels(cell, sentinel, valley_dem):
    """Weights such as bacteria counts exceed 1e9, a value that would be nodata in a DEM."""
    weights = np.full((int(21 / cell),) * 2, 5e9, np.float32)
    weights[: int(3 / cell)] = 0
    expected = compute_raster(
        "area", valley_dem, "--weights", write_raster("w.tif", weights, cell=cell, nodata=0)
    )
    weights[: int(3 / cell)] = sentinel
    area = compute_raster("area", valley_dem, "--weights", write_raster("w.tif", weights, cell=cell))
    assert_array_equal(area, expected)
    assert area[20, 10] == pytest.approx(5e9 * 18 * 21, rel=0.04)


def test_images_are_refused(sample_dem):
    gdal.DEMProcessing("relief.tif", str(sample_dem), "hillshade")
    assert "hillshade" in run_expecting_error("area", "relief.tif", "out.tif")
    gdal.Translate("hillshade.tif", "relief.tif", outputType=gdal.GDT_Float32)
    assert "looks like a hillshade" in run_expecting_error("area", "hillshade.tif", "out.tif")
    assert "colour image" in run_expecting_error(
        "area", write_raster("photo.tif", np.ones((3, 9, 9), "u1")), "out.tif"
    )
    run_thalweg("wetness", sample_dem, "wet.tif")
    assert "wetness, not a DEM" in run_expecting_error("area", "wet.tif", "out.tif")


def test_hillshade_of_smooth_terrain_is_refused(shared):
    gdal.DEMProcessing("relief.tif", str(shared / "dems" / "gabilan_raw_1m.bil"), "hillshade")
    assert "hillshade" in run_expecting_error("area", "relief.tif", "out.tif")


def test_byte_heights_and_the_filled_product_are_accepted_as_dems(sample_dem):
    gdal.Translate("bytes.tif", str(sample_dem), outputType=gdal.GDT_Byte, scaleParams=[[]], noData="none")
    run_thalweg("filled", "bytes.tif", "filled.tif")
    run_thalweg("area", "filled.tif", "area.tif")


@pytest.mark.sanitize(every_case=True)
@pytest.mark.parametrize("name", ["cut.tif", "cut.bil", "cut.img", "cut.asc"])
def test_truncated_files_are_refused(name):
    driver = {"cut.img": "ENVI"}.get(name)
    gdal.Translate(name, str(write_raster("whole.tif", create_valley(201))), format=driver)
    Path(name).write_bytes(Path(name).read_bytes()[:100_000])
    assert name in run_expecting_error("area", name, "area.tif")
    assert not Path("area.tif").exists()


def test_invalid_dems_give_one_error_line():
    assert "absent.tif" in run_expecting_error("area", "absent.tif", "out.tif")
    assert "no cell with data" in run_expecting_error(
        "area", write_raster("void.tif", np.full((5, 5), np.nan)), "out.tif"
    )
    gdal.GetDriverByName("GTiff").Create("plain.tif", 5, 5, 1, gdal.GDT_Float32).FlushCache()
    assert "no cell size" in run_expecting_error("area", "plain.tif", "out.tif")
    gdal.BuildVRT("mosaic.vrt", [str(write_raster("tile.tif", create_valley(21)))]).FlushCache()
    Path("tile.tif").unlink()
    assert "tile.tif" in run_expecting_error("area", "mosaic.vrt", "out.tif")


@pytest.mark.parametrize(
    ("size", "options", "expected_text"),
    [
        (46_341, ["--memory", "9T", "--products", "sky-view"], "limit of 2^31"),
        (30_000, ["--memory", "8G", "--products", "area,sky-view"], "GB of memory, as water, rays"),
        (30_000, ["--memory", "200M"], "MB of memory even in tiles"),
        (370_000, ["--memory", "8G", "--products", "edge-inflow"], "disk"),
        (2_000_000, [], "limit of 2^37"),
        (2**30, [], "limit of 2^37"),
    ],
)
def test_oversized_jobs_are_refused_before_a_device_is_chosen(size, options, expected_text):
    dataset = gdal.GetDriverByName("VRT").Create("huge.vrt", size, size, 1, gdal.GDT_Float32)
    dataset.SetGeoTransform((WEST, 1, 0, NORTH, 0, -1))
    dataset.SetSpatialRef(create_spatial_reference("EPSG:32633"))
    del dataset
    message = run_expecting_error("map", "huge.vrt", "map", *options, "--device=99")
    assert expected_text in message
    assert not Path("map").exists()
