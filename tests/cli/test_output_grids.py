"""Block sizes and longitudes of raster outputs."""

from pathlib import Path

import numpy as np
import pytest
from helpers import create_valley, run_expecting_error, run_thalweg, write_raster
from osgeo import gdal


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("BLOCKXSIZE=1048576", "limit is 16 MB"),
        ("BLOCKYSIZE=1048576", "limit is 16 MB"),
        ("BLOCKYSIZE=8192", "one row of blocks"),
    ],
)
def test_oversized_blocks_are_refused(option, expected):
    dem = write_raster("wide.tif", np.ones((4, 4096), np.float32))
    assert expected in run_expecting_error("filled", dem, "out.tif", "--co", option)
    assert not Path("out.tif").exists()


def test_strip_is_no_larger_than_the_raster(valley_dem):
    run_thalweg("filled", valley_dem, "out.tif", "--co", "TILED=NO", "--co", "BLOCKYSIZE=1048576")
    assert gdal.Open("out.tif").GetRasterBand(1).GetBlockSize() == [21, 21]


def test_netcdf_stores_longitudes_above_180_degrees():
    dem = write_raster(
        "pacific.tif", create_valley(21), transform=(200, 0.001, 0, 20, 0, -0.001), crs="EPSG:4326"
    )
    run_thalweg("area", dem, "out.nc")
    assert gdal.Open("out.nc").GetGeoTransform()[0] % 360 == pytest.approx(200)
