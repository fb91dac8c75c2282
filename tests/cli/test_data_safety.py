"""A job never replaces a file that is not Thalweg's, and never mixes two versions of an input."""

import signal
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    create_spatial_reference,
    create_valley,
    get_cell_centre,
    read_features,
    run_expecting_error,
    run_thalweg,
    start_and_pause_at_stage,
    write_features,
    write_raster,
)
from osgeo import gdal, ogr

GAUGE = get_cell_centre(10, 15)
POINT = "POINT({} {})".format(*GAUGE)
NETWORK_OPTIONS = ("--channel-area", 30, "--overwrite")
# A job that reaches its computation fails with a different message.
ABSENT_DEVICE = "--device=99"


def read_files(directory="."):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


def assert_refused(expected_text, *arguments, **options):
    expected_files = read_files()
    assert expected_text in run_expecting_error(*arguments, "--overwrite", **options)
    assert read_files() == expected_files


def write_gauge_table():
    Path("gauges.csv").write_text("x,y\n{},{}\n".format(*GAUGE))


@pytest.mark.parametrize(
    "extension",
    [
        "shp",
        "fgb",
        "geojson",
        "geojsonl",
        "csv",
        "gml",
        "kml",
        "sqlite",
        "xlsx",
        "ods",
        "gdb",
        "sql",
        "gmt",
        "jml",
    ],
)
def test_job_repeats_in_each_vector_format(extension, valley_dem):
    for _ in range(2):
        run_thalweg("network", valley_dem, f"out/rivers.{extension}", "--qml", *NETWORK_OPTIONS)
    assert not [path for path, data in read_files("out").items() if b".thalweg-partial" in data]
    assert not list(Path("out").glob(".*"))


@pytest.mark.parametrize(("driver", "extension"), [("ESRI Shapefile", "shp"), ("GeoJSON", "geojson")])
def test_user_side_file_is_refused_before_computing(driver, extension, valley_dem):
    name = write_features(f"rivers_outlets.{extension}", [POINT], driver=driver, owner=["Ada"]).name
    assert_refused(name, "network", valley_dem, f"rivers.{extension}", ABSENT_DEVICE)


def test_user_side_file_with_the_same_fields_is_refused(valley_dem):
    write_features("rivers_basins.shp", [POINT], driver="ESRI Shapefile", id=[1], area_m2=[2.0])
    assert_refused("rivers_basins.shp", "network", valley_dem, "rivers.shp")


def test_side_file_with_an_added_field_is_refused(valley_dem):
    run_thalweg("network", valley_dem, "rivers.shp", *NETWORK_OPTIONS)
    dataset = ogr.Open("rivers_outlets.shp", 1)
    dataset.GetLayer(0).CreateField(ogr.FieldDefn("name"))
    del dataset
    assert_refused("rivers_outlets.shp", "network", valley_dem, "rivers.shp")


@pytest.mark.parametrize(("driver", "extension"), [("SQLite", "sqlite"), ("XLSX", "xlsx"), ("ODS", "ods")])
def test_container_with_a_user_layer_is_refused(driver, extension, valley_dem):
    write_gauge_table()
    gdal.VectorTranslate(f"book.{extension}", "gauges.csv", format=driver).FlushCache()
    assert_refused('"gauges"', "network", valley_dem, f"book.{extension}")


@pytest.mark.sanitize
def test_sidecar_of_another_dataset_is_refused(valley_dem):
    write_gauge_table()
    Path("gauges.prj").write_text(create_spatial_reference("EPSG:32634").ExportToWkt())
    assert_refused("gauges.prj belongs to gauges.csv", "area", valley_dem, "gauges.asc")
    assert_refused("gauges.prj belongs to gauges.csv", "streamlines", valley_dem, "gauges.shp")


def test_user_style_is_kept(valley_dem):
    arguments = ("map", valley_dem, "map", "--products", "area,filled", "--overwrite")
    run_thalweg(*arguments)
    Path("map/area.qml").write_text("<!DOCTYPE qgis><qgis/>")
    result = run_thalweg(*arguments)
    assert Path("map/area.qml").read_text() == "<!DOCTYPE qgis><qgis/>"
    assert "area.qml" in result.stderr
    assert "filled.qml" in result.stdout


@pytest.mark.parametrize("name", ["area.tif", "report.json", "report.html", "overview.png"])
def test_user_file_in_a_map_directory_is_refused(name, valley_dem):
    arguments = ("map", valley_dem, "map", "--products", "area")
    run_thalweg(*arguments)
    Path("map", name).write_bytes(valley_dem.read_bytes())
    assert_refused(name, *arguments)


def test_output_never_replaces_or_adds_a_sidecar_of_an_input(valley_dem):
    write_gauge_table()
    arguments = ("watersheds", valley_dem, "gauges.shp", "--points", "gauges.csv")
    assert_refused("gauges.prj would change how the input gauges.csv is read", *arguments)
    Path("gauges.prj").write_text(create_spatial_reference("EPSG:32633").ExportToWkt())
    assert_refused("gauges.prj is an input", *arguments)
    run_thalweg("streamlines", valley_dem, "valley.shp")


@pytest.mark.sanitize
def test_indirect_inputs_are_never_replaced(valley_dem):
    write_features("survey.geojson", [POINT], driver="GeoJSON")
    Path("points.vrt").write_text(
        '<OGRVRTDataSource><OGRVRTUnionLayer name="all"><OGRVRTLayer name="features">'
        '<SrcDataSource relativeToVRT="1">survey.geojson</SrcDataSource>'
        "</OGRVRTLayer></OGRVRTUnionLayer></OGRVRTDataSource>"
    )
    assert_refused("is an input", "watersheds", valley_dem, "survey.geojson", "--points", "points.vrt")
    with zipfile.ZipFile("archive.kmz", "w") as archive:
        archive.write(valley_dem, "dem.tif")
    assert_refused("is an input", "network", "/vsizip/archive.kmz/dem.tif", "archive.kmz")
    gdal.Translate("dem.nc", str(valley_dem))
    gdal.Translate("variable.vrt", 'NETCDF:"dem.nc":Band1')
    assert_refused("is an input", "filled", "variable.vrt", "dem.nc")


def replace_dem():
    write_raster("next.tif", create_valley(801) + 5000).rename("dem.tif")


def rewrite_weights():
    write_raster("weights.tif", np.full((801, 801), 2, np.float32))


def add_dem_mask():
    write_raster("dem.tif.msk", np.zeros((801, 801), np.uint8))


def save_dem_statistics():
    dataset = gdal.Open("dem.tif")
    dataset.GetRasterBand(1).ComputeStatistics(False)


@pytest.mark.parametrize(
    ("change", "expected_status"),
    [(replace_dem, 1), (rewrite_weights, 1), (add_dem_mask, 1), (save_dem_statistics, 0)],
)
def test_input_that_changes_during_a_job_is_an_error(change, expected_status, capfd):
    write_raster("dem.tif", np.random.default_rng(1).random((801, 801), np.float32))
    write_raster("weights.tif", np.ones((801, 801), np.float32))
    with start_and_pause_at_stage(
        "drainage", "area", "dem.tif", "area.tif", "--weights", "weights.tif"
    ) as job:
        try:
            change()
        finally:
            job.send_signal(signal.SIGCONT)
        job.communicate()
    assert job.returncode == expected_status
    assert ("changed while" in capfd.readouterr().err) == (expected_status == 1)
    assert Path("area.tif").exists() == (expected_status == 0)


@pytest.mark.parametrize("extension", ["csv", "xlsx", "ods"])
@pytest.mark.sanitize
def test_text_is_never_a_formula(extension, valley_dem):
    texts = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1+1", "of:=1+1"]
    points = ["POINT({} {})".format(*get_cell_centre(10, 5 + 2 * index)) for index in range(len(texts))]
    write_features("points.gpkg", points, **{"=name": texts, "of:=name": texts})
    output = Path(f"out.{extension}")
    run_thalweg("watersheds", valley_dem, output, "--points", "points.gpkg")
    if extension == "csv":
        assert [row["'=name"] for row in read_features(output)] == [
            *("'" + text for text in texts[:5]),
            texts[5],
        ]
        return
    with zipfile.ZipFile(output) as archive:
        sheets = b"".join(archive.read(name) for name in archive.namelist())
    assert b"<f>" not in sheets
    assert b'formula="of:=1' not in sheets
    assert [row["=name"] for row in read_features(output)][:4] == texts[:4]


@pytest.mark.parametrize(
    ("name", "crs"),
    [
        ("out.dxf", "EPSG:32633"),
        ("out.gpx", "EPSG:32633"),
        ("out.tab", "EPSG:32633"),
        ("out.kml", None),
        ("out.gml", "+proj=tmerc +lon_0=34.5 +ellps=GRS80"),
        ("out.geojson", "+proj=eqc +R=3396190"),
    ],
)
def test_unsuitable_vector_format_is_refused_before_computing(name, crs):
    message = run_expecting_error(
        "network", write_raster("dem.tif", create_valley(21), crs=crs), name, ABSENT_DEVICE
    )
    assert name in message
    assert "disk" not in message


def test_products_hold_no_directory_names(valley_dem):
    directory = Path("private-client").resolve()
    directory.mkdir()
    gdal.Translate(str(directory / "dem.nc"), str(valley_dem))
    run_thalweg("map", f'NETCDF:"{directory}/dem.nc":Band1', "map", "--products", "area,network")
    assert [path.name for path, data in read_files("map").items() if b"private-client" in data] == [
        "report.json"
    ]
    assert gdal.Open("map/area.tif").GetMetadataItem("THALWEG_DEM") == "dem.nc"
