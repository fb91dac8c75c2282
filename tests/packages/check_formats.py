"""A self-contained command reads and writes the formats that docs/install.md lists."""

import zipfile
from pathlib import Path

import pytest
from helpers import (
    compute_raster,
    create_valley,
    get_cell_centre,
    read_features,
    read_raster,
    run_expecting_error,
    run_thalweg,
    write_features,
)
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("dem.tif", "-co COMPRESS=ZSTD -co PREDICTOR=3"),
        ("dem.tif", "-co COMPRESS=LZW"),
        ("dem.tif", "-of COG -co COMPRESS=LERC_DEFLATE"),
        ("dem.nc", "-co FORMAT=NC"),
        ("dem.nc", "-co FORMAT=NC4 -co COMPRESS=DEFLATE"),
        ("dem.grd", "-of GS7BG"),
        ("dem.dat", "-of ENVI"),
        ("dem.bil", "-of EHdr"),
        *((f"dem.{extension}", "") for extension in ("asc", "gpkg", "img", "sdat", "vrt", "xyz")),
    ],
)
def test_reads_dem(name, options, valley_dem):
    gdal.Translate(name, str(valley_dem), options=options)
    assert_array_equal(compute_raster("filled", name), create_valley(21))


def test_reads_dem_in_zip(valley_dem):
    with zipfile.ZipFile("dem.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(valley_dem, "dem.tif")
    assert_array_equal(compute_raster("filled", "/vsizip/dem.zip/dem.tif"), create_valley(21))


@pytest.mark.parametrize("driver", ["GPKG", "ESRI Shapefile", "GeoJSON", "FlatGeobuf", "KML", "GPX"])
def test_reads_and_reprojects_points(driver, valley_dem):
    extension = gdal.GetDriverByName(driver).GetMetadataItem("DMD_EXTENSIONS").split()[0]
    write_features("outlet.gpkg", ["POINT ({} {})".format(*get_cell_centre(10, 20))])
    options = {"format": driver, "dstSRS": "EPSG:4326", "geometryType": "POINT"}
    gdal.VectorTranslate(f"points.{extension}", "outlet.gpkg", **options)
    labels = compute_raster("watersheds", valley_dem, "--points", f"points.{extension}")
    assert labels[10, 10] == labels[20, 10] == 1


def test_writes_every_offered_format(catalogue, valley_dem):
    products = {product["name"]: product for product in catalogue["products"]}
    expected = compute_raster("area", valley_dem)
    for extension in products["area"]["extensions"]:
        assert not run_thalweg("area", valley_dem, f"{extension}.{extension}").stderr
        assert_allclose(read_raster(f"{extension}.{extension}"), expected, rtol=1e-6)
    for extension in products["basins"]["vector_extensions"]:
        if extension != "gpkg":  # Without an option, that is a raster.
            run_thalweg("basins", valley_dem, f"basins.{extension}")
            assert read_features(f"basins.{extension}")


def test_reading_a_geopackage_writes_no_sidecar(valley_dem):
    for _ in range(2):
        run_thalweg("map", valley_dem, "map", "--overwrite")
    assert not list(Path("map").glob("*.gpkg.aux.xml"))


def test_never_replaces_the_file_of_a_vrt_subdataset(valley_dem):
    """Unlike Debian 12's GDAL, this one lists the connection string among the VRT's files."""
    gdal.Translate("dem.nc", str(valley_dem))
    gdal.Translate("variable.vrt", 'NETCDF:"dem.nc":Band1')
    assert "is an input" in run_expecting_error("filled", "variable.vrt", "dem.nc", "--overwrite")


def test_ignores_the_proj_database_of_another_program(valley_dem):
    Path("proj.db").write_text("not a database")
    environment = {"PROJ_DATA": str(Path.cwd()), "PROJ_LIB": str(Path.cwd())}
    run_thalweg("area", valley_dem, "area.tif", "--crs", "EPSG:27700", env=environment)
    assert gdal.Open("area.tif").GetSpatialRef().GetAuthorityCode(None) == "27700"


def test_rejects_a_format_that_it_lacks(valley_dem):
    gdal.Translate("dem.pix", str(valley_dem))
    assert "cannot open dem.pix" in run_expecting_error("area", "dem.pix", "area.tif")
