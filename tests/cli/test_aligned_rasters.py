"""Masks, weights and other rasters are aligned to the DEM from their full-resolution cells."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    compute_raster,
    create_spatial_reference,
    create_valley,
    run_expecting_error,
    write_features,
    write_raster,
)
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal

CELL_SIZE_DEGREES = 1 / 1200


@pytest.mark.parametrize("option", ["--weights", "--mask"])
def test_overviews_are_ignored(option):
    dem = write_raster("dem.tif", create_valley(33), cell=8)
    values = (np.random.default_rng(1).random((264, 264)) < 0.7).astype(np.uint8)
    expected = compute_raster("area", dem, option, write_raster("plain.tif", values))
    gdal.Translate("cog.tif", "plain.tif", format="COG", creationOptions=["BLOCKSIZE=64"])
    gdal.Open(str(write_raster("external.tif", values))).BuildOverviews("NEAREST", [2, 4, 8])
    gdal.BuildVRT("mosaic.vrt", ["cog.tif"]).FlushCache()
    for name in ("cog.tif", "external.tif", "mosaic.vrt"):
        assert_array_equal(compute_raster("area", dem, option, name), expected, name)


@pytest.mark.parametrize("option", ["--weights", "--mask"])
def test_several_bands_are_refused(option, valley_dem):
    write_raster("stack.tif", [np.zeros((21, 21)), np.ones((21, 21))])
    gdal.Translate("variables.nc", "stack.tif")
    assert "vrt://stack.tif?bands=" in run_expecting_error("area", valley_dem, "out.tif", option, "stack.tif")
    assert "subdatasets" in run_expecting_error("area", valley_dem, "out.tif", option, "variables.nc")
    expected = compute_raster("area", valley_dem)
    for name in ("vrt://stack.tif?bands=2", "NETCDF:variables.nc:Band2"):
        assert_allclose(compute_raster("area", valley_dem, option, name), expected, rtol=1e-5)


def test_rain_bands_are_refused(valley_dem):
    write_raster("rain.tif", [np.full((21, 21), rate, np.float32) for rate in (0, 60, 60)])
    assert "3 bands" in run_expecting_error(
        "water-depth", valley_dem, "out.tif", "--rain", "rain.tif", "--duration", 60
    )


@pytest.mark.parametrize(("cell", "data_type"), [(1, np.uint8), (0.5, np.float32)])
def test_alpha_band_is_a_mask(cell, data_type, valley_dem):
    bands = np.ones((2, int(21 / cell), int(21 / cell)), data_type)
    bands[1, : int(4 / cell)] = 0
    dataset = gdal.Open(str(write_raster("mask.tif", bands, cell=cell)), gdal.GA_Update)
    dataset.GetRasterBand(2).SetColorInterpretation(gdal.GCI_AlphaBand)
    del dataset
    assert_array_equal(
        np.isnan(compute_raster("area", valley_dem, "--mask", "mask.tif")), np.indices((21, 21))[0] < 4
    )


def test_prj_sidecar_of_weights_is_parsed(valley_dem):
    write_raster(
        "source.tif", np.full((20, 20), 3.0), transform=(14.99, 0.001, 0, 45.16, 0, -0.001), crs=None
    )
    gdal.Translate("weights.asc", "source.tif")
    Path("weights.prj").write_text(create_spatial_reference("EPSG:4326").ExportToWkt(["FORMAT=WKT2"]))
    area = compute_raster("area", valley_dem, "--weights", "weights.asc")
    assert_allclose(area, 3 * compute_raster("area", valley_dem), rtol=1e-4)


def write_geographic_dem(centre_longitude):
    transform = (centre_longitude - 10 * CELL_SIZE_DEGREES, CELL_SIZE_DEGREES, 0, 40, 0, -CELL_SIZE_DEGREES)
    return write_raster("dem.tif", create_valley(21), transform=transform, crs="EPSG:4326")


def format_box(west, east, south=39, north=41):
    return f"POLYGON(({west} {south},{east} {south},{east} {north},{west} {north},{west} {south}))"


@pytest.mark.parametrize(
    ("dem_longitude", "boxes", "crs"),
    [
        (180, [(179, 180), (-180, -179)], "EPSG:4326"),
        (-180, [(179, 181)], "EPSG:4326"),
        (180, [(-180, 180)], "EPSG:4326"),
        (250, [(-111, -109)], "EPSG:4326"),
        (-110, [(249, 251)], "EPSG:4326"),
        (10, [(-179, 179)], "EPSG:4326"),
        (180, [(700_000, 800_000, 4_400_000, 4_500_000)], "EPSG:32660"),
    ],
)
def test_polygon_mask_wraps_longitudes(dem_longitude, boxes, crs):
    mask = write_features("mask.gpkg", [format_box(*box) for box in boxes], crs=crs)
    assert np.isfinite(compute_raster("area", write_geographic_dem(dem_longitude), "--mask", mask)).all()


@pytest.mark.parametrize(
    ("dem_longitude", "west", "column_count"),
    [(180, -180, 360), (0, 0, 360), (250, -180, 360), (180, -180.5, 361), (-110, 245, 10), (-180, 175, 10)],
)
def test_rasters_wrap_longitudes(dem_longitude, west, column_count):
    def write_weights(name, first_longitude, count):
        longitudes = first_longitude + 0.5 + np.arange(count)
        values = np.tile(2 + np.sin(np.radians(40 * longitudes)), (4, 1))
        return write_raster(name, values, transform=(first_longitude, 1, 0, 42, 0, -1), crs="EPSG:4326")

    dem = write_geographic_dem(dem_longitude)
    expected = compute_raster(
        "area", dem, "--weights", write_weights("local.tif", dem_longitude - 3 + west % 1, 6)
    )
    wrapped = write_weights("wrapped.tif", west, column_count)
    assert_allclose(compute_raster("area", dem, "--weights", wrapped), expected, rtol=1e-5)
    assert np.isfinite(compute_raster("area", dem, "--mask", wrapped)).all()


def test_global_raster_covers_a_projected_dem_across_the_antimeridian():
    dem = write_raster(
        "dem.tif", create_valley(21), transform=(746_000, 1000, 0, 4_440_000, 0, -1000), crs="EPSG:32660"
    )
    weights = write_raster(
        "w.tif", np.full((180, 360), 3.0), transform=(-180, 1, 0, 90, 0, -1), crs="EPSG:4326"
    )
    assert_allclose(
        compute_raster("area", dem, "--weights", weights), 3 * compute_raster("area", dem), rtol=1e-4
    )


@pytest.mark.parametrize(("west", "column_count"), [(0, 36), (170, 2), (0.5, 36)])
@pytest.mark.sanitize
def test_raster_wraps_across_the_edge_of_a_global_dem(west, column_count):
    heights = np.indices((4, 72))[0].astype(np.float32)
    dem = write_raster("dem.tif", heights, transform=(-180, 5, 0, 10, 0, -5), crs="EPSG:4326")
    mask = write_raster(
        "m.tif", np.ones((2, column_count)), transform=(west, 10, 0, 10, 0, -10), crs="EPSG:4326"
    )
    expected = (-177.5 + 5 * np.arange(72) - west) % 360 < 10 * column_count
    assert_array_equal(np.isfinite(compute_raster("filled", dem, "--mask", mask))[0], expected)
