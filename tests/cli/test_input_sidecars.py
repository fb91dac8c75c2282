"""A .prj file that gives a GeoTIFF its CRS is an input, although GDAL does not list it."""

from pathlib import Path

from helpers import create_spatial_reference, create_valley, run_expecting_error, run_thalweg, write_raster


def test_prj_of_a_geotiff_without_crs_is_not_replaced():
    write_raster("other.tif", create_valley(17))
    run_thalweg("streamlines", "other.tif", "dem.shp")
    write_raster("dem.tif", create_valley(17), crs=None)
    wkt = create_spatial_reference("EPSG:32634").ExportToWkt()
    Path("dem.prj").write_text(wkt)
    message = run_expecting_error("streamlines", "dem.tif", "dem.shp", "--crs", "EPSG:32633", "--overwrite")
    assert "dem.prj is an input" in message
    assert Path("dem.prj").read_text() == wkt


def test_shapefile_may_share_the_stem_of_a_geotiff_with_crs():
    write_raster("dem.tif", create_valley(17))
    run_thalweg("streamlines", "dem.tif", "dem.shp")
    Path("dem.prj").write_text("earlier")
    run_thalweg("streamlines", "dem.tif", "dem.shp", "--overwrite")
    assert "33N" in Path("dem.prj").read_text()
