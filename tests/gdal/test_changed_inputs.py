"""The driver's cache depends on every sidecar of every input."""

from pathlib import Path

import pytest
from helpers import create_spatial_reference, create_valley, get_cell_centre, read_raster, write_raster
from hosts import load_driver
from osgeo import gdal


@pytest.fixture(autouse=True)
def driver():
    load_driver()


def test_prj_that_appears_beside_a_table_invalidates_the_cache(valley_dem):
    Path("gauges.csv").write_text("x,y\n{},{}\n".format(*get_cell_centre(10, 15)))
    name = f"THALWEG:watersheds,points=gauges.csv:{valley_dem}"
    upper_cell_count = (read_raster(name) == 1).sum()
    # In this CRS the same coordinates are 5 m further south.
    crs = create_spatial_reference("+proj=tmerc +lon_0=15 +k=0.9996 +x_0=500000 +y_0=5 +datum=WGS84")
    Path("gauges.prj").write_text(crs.ExportToWkt())
    assert (read_raster(name) == 1).sum() > upper_cell_count


def test_dem_rewritten_in_place_after_opening_is_an_error():
    write_raster("dem.tif", create_valley(21))
    dataset = gdal.Open("THALWEG:filled:dem.tif")
    Path("dem.tif").write_bytes(write_raster("other.tif", 2 * create_valley(21), cell=2).read_bytes())
    with pytest.raises(RuntimeError, match="changed while"):
        dataset.GetRasterBand(1).ReadRaster()
