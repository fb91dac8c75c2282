"""Writing to an existing GeoPackage replaces Thalweg's layers of that output, and nothing else."""

import resource
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import pytest
from helpers import (
    compute_raster,
    create_spatial_reference,
    create_valley,
    get_cell_centre,
    read_features,
    read_raster,
    run_expecting_error,
    run_thalweg,
    write_features,
    write_raster,
)
from numpy.testing import assert_array_equal
from osgeo import gdal, ogr

NETWORK_LAYERS = {
    "reaches",
    "heads",
    "confluences",
    "outlets",
    "basins",
    "water_bodies",
    "breaches",
    "main_catchments",
}
POINT = "POINT({} {})".format(*get_cell_centre(10, 15))
USER_STYLE = "<!DOCTYPE qgis><qgis/>"


def execute_sql(path, statement, *parameters):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement, parameters).fetchall()


def list_tables(path):
    return {name for (name,) in execute_sql(path, "SELECT table_name FROM gpkg_contents")}


def add_user_layer(path, name):
    dataset = ogr.Open(str(path), 1)
    dataset.CreateLayer(name, create_spatial_reference("EPSG:32633")).CreateField(ogr.FieldDefn("owner"))


def write_network(dem, path, *options):
    return run_thalweg("network", dem, path, "--overwrite", "--channel-area", 30, *options)


@pytest.mark.sanitize
def test_user_layers_rasters_and_projects_are_kept(valley_dem):
    write_features("project.gpkg", [POINT], owner=["Ada"])
    options = ["APPEND_SUBDATASET=YES", "RASTER_TABLE=terrain"]
    gdal.Translate("project.gpkg", str(valley_dem), creationOptions=options)
    execute_sql("project.gpkg", "CREATE TABLE qgis_projects AS SELECT 'survey' AS name")
    write_network(valley_dem, "fresh.gpkg")
    run_thalweg("network", valley_dem, "project.gpkg", "--overwrite", "--channel-area", 15)
    write_network(valley_dem, "project.gpkg")

    assert list_tables("project.gpkg") == NETWORK_LAYERS | {"features", "terrain"}
    assert read_features("project.gpkg", "features")[0]["owner"] == "Ada"
    assert_array_equal(read_raster("GPKG:project.gpkg:terrain"), read_raster(valley_dem))
    assert execute_sql("project.gpkg", "SELECT name FROM qgis_projects") == [("survey",)]
    for layer in NETWORK_LAYERS:
        for query in (
            f"SELECT * FROM {layer}",
            f"SELECT * FROM rtree_{layer}_geom",
            f"SELECT rtreecheck('rtree_{layer}_geom')",
            f"SELECT sql FROM sqlite_master WHERE tbl_name = '{layer}' ORDER BY name",
            f"SELECT feature_count FROM gpkg_ogr_contents WHERE table_name = '{layer}'",
        ):
            assert execute_sql("project.gpkg", query) == execute_sql("fresh.gpkg", query)
    assert execute_sql("project.gpkg", "PRAGMA integrity_check") == [("ok",)]
    assert execute_sql("project.gpkg", "PRAGMA foreign_key_check") == []


def test_another_product_is_kept_and_styled_in_the_table(valley_dem):
    write_features("gauge.gpkg", [POINT])
    write_network(valley_dem, "out.gpkg")
    run_thalweg("watersheds", valley_dem, "out.gpkg", "--points", "gauge.gpkg", "--overwrite", "--qml")
    assert list_tables("out.gpkg") == NETWORK_LAYERS | {"watersheds", "longest_paths", "layer_styles"}
    styled_layers = execute_sql("out.gpkg", "SELECT f_table_name FROM layer_styles ORDER BY 1")
    assert styled_layers == [("longest_paths",), ("watersheds",)]
    assert not Path("out.qml").exists()


@pytest.mark.parametrize("name", ["outlets", "Basins"])
def test_user_layer_with_a_product_layer_name_is_refused(name, valley_dem):
    write_network(valley_dem, "project.gpkg")
    ogr.Open("project.gpkg", 1).DeleteLayer(name.lower())
    add_user_layer("project.gpkg", name)
    expected = Path("project.gpkg").read_bytes()
    message = run_expecting_error("network", valley_dem, "project.gpkg", "--overwrite", "--device=99")
    assert f'layer "{name.lower()}"' in message
    assert Path("project.gpkg").read_bytes() == expected


def test_layers_of_version_0_1_are_recognised(valley_dem):
    """Version 0.1 attached its metadata to the file and not to each layer."""
    write_network(valley_dem, "old.gpkg")
    execute_sql("old.gpkg", "DELETE FROM gpkg_metadata_reference WHERE table_name NOT NULL")
    add_user_layer("old.gpkg", "survey")
    write_network(valley_dem, "old.gpkg", "--concavity", 0.25)
    assert list_tables("old.gpkg") == NETWORK_LAYERS | {"survey"}
    assert '"concavity":0.25' in gdal.OpenEx("old.gpkg").GetMetadataItem("THALWEG_OPTIONS")


def test_user_styles_are_kept_in_a_map(valley_dem):
    arguments = ("map", valley_dem, "map", "--products", "network", "--overwrite")
    run_thalweg(*arguments)
    insert = "INSERT INTO layer_styles (f_table_name, styleName, styleQML, useAsDefault) VALUES (?, ?, ?, 1)"
    execute_sql("map/network.gpkg", insert, "reaches", "user style", USER_STYLE)
    run_thalweg(*arguments)
    styles = execute_sql("map/network.gpkg", "SELECT f_table_name, styleName, useAsDefault FROM layer_styles")
    expected = [(layer, layer, int(layer != "reaches")) for layer in NETWORK_LAYERS]
    assert sorted(styles) == sorted([*expected, ("reaches", "user style", 1)])


def test_open_connection_keeps_its_write_ahead_log(valley_dem):
    write_network(valley_dem, "project.gpkg")
    with closing(sqlite3.connect("project.gpkg", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE notes AS SELECT 'before' AS text")
        database.execute("DELETE FROM reaches")
        write_network(valley_dem, "project.gpkg")
        assert database.execute("SELECT count(*) FROM reaches").fetchone()[0] > 0
        database.execute("INSERT INTO notes VALUES ('after')")
    assert "chi_m" in read_features("project.gpkg")[0], "reaches is still the first layer"
    assert execute_sql("project.gpkg", "SELECT text FROM notes") == [("before",), ("after",)]


def test_locked_geopackage_leaves_the_earlier_map(valley_dem):
    arguments = ("map", valley_dem, "map", "--products", "network,area", "--overwrite")
    run_thalweg(*arguments)
    expected = Path("map/report.json").read_bytes()
    with closing(sqlite3.connect("map/network.gpkg", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("BEGIN IMMEDIATE")
        message = run_thalweg(*arguments, status=1).stderr
    assert "locked" in message
    assert "disk" not in message
    assert Path("map/report.json").read_bytes() == expected


def test_full_disk_leaves_the_geopackage_unchanged(valley_dem):
    write_features("project.gpkg", [POINT], notes=["x" * 4_000_000])
    write_network(valley_dem, "warm.gpkg")
    expected = Path("project.gpkg").read_bytes()
    limit = len(expected) + 4096
    arguments = ("network", valley_dem, "project.gpkg", "--overwrite", "--channel-area", 30)
    run_expecting_error(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert Path("project.gpkg").read_bytes() == expected


@pytest.mark.sanitize
def test_custom_crs_does_not_collide_with_the_users():
    user_crs, dem_crs = (f"+proj=tmerc +lon_0={east} +x_0=500000 +ellps=GRS80" for east in (11.5, 34.5))
    write_features("project.gpkg", [POINT], crs=user_crs)
    write_network(write_raster("dem.tif", create_valley(21), crs=dem_crs), "project.gpkg")
    dataset = ogr.Open("project.gpkg")
    for layer, longitude in (("features", 11.5), ("reaches", 34.5)):
        assert dataset.GetLayer(layer).GetSpatialRef().GetProjParm("central_meridian") == longitude
    [(crs_id,)] = execute_sql("project.gpkg", "SELECT srs_id FROM gpkg_contents WHERE table_name = 'reaches'")
    [(blob,)] = execute_sql("project.gpkg", "SELECT geom FROM reaches LIMIT 1")
    assert struct.unpack("=i", blob[4:8]) == (crs_id,)
    assert read_features("project.gpkg", "reaches")[0]["geometry"].Length() > 0


@pytest.mark.sanitize
def test_raster_product_joins_the_user_layers():
    write_features("project.gpkg", [POINT], owner=["Ada"])
    for factor in (1, 2):
        dem = write_raster("dem.tif", factor * create_valley(21))
        run_thalweg("filled", dem, "project.gpkg", "--overwrite")
        assert_array_equal(read_raster("project.gpkg"), read_raster(dem))
    assert read_features("project.gpkg", "features")[0]["owner"] == "Ada"
    run_thalweg("area", dem, "project.gpkg", "--overwrite")
    assert list_tables("project.gpkg") == {"features", "filled", "area"}
    assert_array_equal(read_raster("GPKG:project.gpkg:area"), compute_raster("area", dem))


def test_raster_product_replaces_a_geopackage_of_one_raster_product(valley_dem):
    for product in ("area", "filled"):
        run_thalweg(product, valley_dem, "out.gpkg", "--overwrite")
    assert_array_equal(read_raster("out.gpkg"), read_raster(valley_dem))
