"""The contents of outputs, and their atomicity: no failure leaves a partial, stale or mixed output."""

import json
import os
import resource
import shutil
import signal
import sqlite3
from contextlib import closing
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
    start_and_pause_at_stage,
    write_raster,
)
from numpy.testing import assert_array_equal
from osgeo import gdal, ogr

CUSTOM_CRS = "+proj=tmerc +lat_0=12 +lon_0=34.5 +k=0.9999 +x_0=500000 +y_0=5000000 +ellps=GRS80"


def read_files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir() if path.is_file()}


def list_names(directory="."):
    return sorted(path.name for path in Path(directory).iterdir())


@pytest.fixture(scope="module")
def rough_dem(tmp_path_factory):
    """A DEM whose job runs long enough to be paused at a stage."""
    heights = np.random.default_rng(1).random((800, 800), np.float32)
    return write_raster(tmp_path_factory.mktemp("rough") / "dem.tif", heights)


def test_geotiff_has_default_layout_and_product_metadata(valley_dem, catalogue):
    run_thalweg("area", valley_dem, "area.tif", "--keep-deeper-than", 2)
    dataset = gdal.Open("area.tif")
    band = dataset.GetRasterBand(1)
    assert dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == "DEFLATE"
    assert band.GetBlockSize() == [256, 256]
    assert (band.GetDescription(), band.GetUnitType()) == ("area", "m2")
    assert np.isnan(band.GetNoDataValue())
    assert dataset.GetMetadataItem("THALWEG_VERSION") == catalogue["version"]
    assert json.loads(dataset.GetMetadataItem("THALWEG_OPTIONS"))["keep-deeper-than"] == 2
    assert list_names() == ["area.tif", "valley.tif"]


@pytest.mark.parametrize(
    ("definition", "epoch"),
    [("EPSG:5070", 0), ("EPSG:32633+5773", 0), (CUSTOM_CRS, 0), ("EPSG:7912", 2021.3), (None, 0)],
)
def test_grid_and_crs_are_kept(definition, epoch):
    crs = definition and create_spatial_reference(definition)
    transform = (WEST + 0.1, 0.8, 0.6, NORTH, 0.6, -0.8)
    if epoch:
        crs.SetCoordinateEpoch(epoch)
        transform = (10, 1 / 3600, 0, 50, 0, 1 / 3600)
    dem = gdal.Open(
        str(write_raster("dem.tif", create_valley(21), crs=crs, transform=transform)), gdal.GA_Update
    )
    dem.SetMetadataItem("AREA_OR_POINT", "Point")
    del dem
    run_thalweg("map", "dem.tif", "map")
    dem = gdal.Open("dem.tif")
    for path in Path("map").glob("*.tif"):
        result = gdal.Open(str(path))
        assert result.GetGeoTransform() == dem.GetGeoTransform()
        assert result.GetProjection() == dem.GetProjection()
        assert not epoch or result.GetSpatialRef().GetCoordinateEpoch() == epoch
    features = gdal.OpenEx("map/network.gpkg")
    layer_crs = features.GetLayerByName("reaches").GetSpatialRef()
    assert (
        layer_crs.IsSame(dem.GetSpatialRef())
        if crs
        else not (layer_crs.IsGeographic() or layer_crs.IsProjected())
    )


def test_formats_and_creation_options_keep_values_or_are_errors(valley_dem):
    area = compute_raster("area", valley_dem, "--co", "COMPRESS=LZW", "--co", "BIGTIFF=YES")
    assert Path("area.tif").read_bytes()[2] == 43
    assert gdal.Open("area.tif").GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE") == "LZW"
    assert_array_equal(compute_raster("area", valley_dem, "--co", "TILED=NO", "--co", "BLOCKYSIZE=4"), area)
    assert_array_equal(
        compute_raster("area", valley_dem, "--co", "BLOCKXSIZE=16", "--co", "BLOCKYSIZE=16"), area
    )
    bands = compute_raster("horizon", valley_dem)
    assert_array_equal(compute_raster("horizon", valley_dem, "--co", "INTERLEAVE=PIXEL"), bands)
    for name in ("area.img", "area.asc", "area.nc"):
        run_thalweg("area", valley_dem, name)
        assert_array_equal(read_raster(name), area)
    assert not [name for name, data in read_files(".").items() if b".thalweg-partial" in data]
    expected = list_names()
    assert "COMPRES" in run_expecting_error("area", valley_dem, "out.tif", "--co", "COMPRES=LZW")
    for name in ("out.unknown", "out", "out.shp", "out.png", "out.vrt"):
        assert name in run_expecting_error("area", valley_dem, name)
    assert list_names() == expected


def test_single_layer_formats_get_one_file_per_layer(valley_dem):
    for extension in ("shp", "geojson", "fgb", "csv"):
        run_thalweg("network", valley_dem, f"net.{extension}", "--channel-area", 30)
        for name in (f"net.{extension}", f"net_basins.{extension}"):
            dataset = gdal.OpenEx(name)
            assert dataset.GetLayer(0).GetFeatureCount() > 0


def test_geopackage_spatial_index_is_valid_and_follows_edits(rough_dem):
    run_thalweg("network", rough_dem, "net.gpkg", "--channel-area", 60)
    dataset = gdal.OpenEx("net.gpkg", gdal.OF_VECTOR | gdal.OF_UPDATE)
    layer = dataset.GetLayerByName("reaches")
    geometries = {feature.GetFID(): feature.geometry().Clone() for feature in layer}
    assert len(geometries) > 51**2, "enough for a tree of three levels"
    assert layer.TestCapability(ogr.OLCFastSpatialFilter)
    window = ogr.CreateGeometryFromWkt(f"POINT({WEST + 400} {NORTH - 600})").Buffer(50)
    intersecting_ids = {fid for fid, geometry in geometries.items() if geometry.Intersects(window)}
    deleted_id, moved_feature = (
        min(intersecting_ids),
        layer.GetFeature(min(geometries.keys() - intersecting_ids)),
    )
    moved_feature.SetGeometry(geometries[deleted_id])
    layer.SetFeature(moved_feature)
    layer.DeleteFeature(deleted_id)
    layer.SetSpatialFilter(window)
    assert {feature.GetFID() for feature in layer} == intersecting_ids - {deleted_id} | {
        moved_feature.GetFID()
    }
    del layer, dataset
    with closing(sqlite3.connect("net.gpkg")) as database:
        for name in ("reaches", "heads", "outlets", "basins"):
            assert database.execute(f"SELECT rtreecheck('rtree_{name}_geom')").fetchone() == ("ok",)
            count_query = f"SELECT (SELECT count(*) FROM {name}) - count(*) FROM rtree_{name}_geom"
            assert database.execute(count_query).fetchone() == (0,)


def test_nothing_is_replaced_without_overwrite(valley_dem):
    Path("area.tif").write_text("user data")
    assert "--overwrite" in run_expecting_error("area", valley_dem, "area.tif")
    assert "--overwrite" in run_expecting_error("map", valley_dem, ".")
    assert Path("area.tif").read_text() == "user data"
    assert list_names() == ["area.tif", "valley.tif"]


def test_inputs_are_never_replaced(valley_dem):
    write_raster("area.tif", np.ones((21, 21)))
    Path("link.tif").symlink_to(valley_dem)
    gdal.BuildVRT("inner.vrt", [str(valley_dem)]).FlushCache()
    gdal.BuildVRT("outer.vrt", ["inner.vrt"]).FlushCache()
    gdal.Translate("raw.bil", str(valley_dem))
    expected = read_files(".")
    for arguments in [
        ("filled", valley_dem, "./valley.tif"),
        ("filled", "link.tif", "valley.tif"),
        ("filled", "outer.vrt", "valley.tif"),
        ("filled", "raw.bil", "raw.asc"),
        ("area", valley_dem, "area.tif", "--weights", "area.tif"),
        ("map", valley_dem, ".", "--mask", "area.tif"),
    ]:
        assert "is an input" in run_expecting_error(*arguments, "--overwrite")
    assert read_files(".") == expected


def test_a_replaced_raster_loses_statistics_and_overviews(valley_dem):
    run_thalweg("area", valley_dem, "out.tif")
    old_dataset = gdal.Open("out.tif")
    old_dataset.BuildOverviews("NEAREST", [2])
    old_dataset.GetRasterBand(1).ComputeStatistics(False)
    del old_dataset
    assert len(list_names()) == 4
    run_thalweg("filled", valley_dem, "out.tif", "--overwrite")
    assert list_names() == ["out.tif", "valley.tif"]


@pytest.mark.sanitize
def test_paths_may_contain_special_characters(valley_dem, tmp_path):
    directory = tmp_path / "données 地形"
    directory.mkdir()
    dem = shutil.copy(valley_dem, directory / "é a:b.tif")
    run_thalweg("map", dem, directory / "ré sultats", env={"TMPDIR": str(directory)})
    assert_array_equal(read_raster(directory / "ré sultats" / "area.tif"), compute_raster("area", valley_dem))


def test_a_refused_job_leaves_no_directories(valley_dem):
    run_expecting_error("map", valley_dem, "runs/first/", "--memory", "1M")
    assert list_names() == ["valley.tif"]


def test_unwritable_output_path_is_an_error(valley_dem):
    assert "cannot write in valley.tif" in run_expecting_error("area", valley_dem, "valley.tif/area.tif")
    Path("area.tif").mkdir()
    assert "not a file" in run_expecting_error("area", valley_dem, "area.tif", "--overwrite")


@pytest.mark.parametrize("name", ["area.tif", "area.asc", "network.gpkg", "network.fgb", "network.geojson"])
def test_full_disk_preserves_the_previous_output(name, rough_dem):
    """RLIMIT_FSIZE fails a write like a full disk."""
    options = ("--channel-area", 200) if name.startswith("network") else ()
    arguments = (Path(name).stem, rough_dem, f"out/{name}", "--overwrite", *options)
    run_thalweg(*arguments)
    expected = read_files("out")
    limit = max(map(len, expected.values())) - 1
    message = run_expecting_error(
        *arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert "free space" in message
    assert read_files("out") == expected
    assert list_names("out") == sorted(expected)


def test_a_job_too_large_for_the_disk_is_refused_before_a_device_is_chosen(valley_dem):
    if shutil.disk_usage(".").free > 230e9:
        pytest.skip("needs a disk with less than 230 GB free")
    gdal.Translate("huge.vrt", str(valley_dem), width=350_000, height=350_000)
    # Each of these takes at least 30 GB.
    products = "filled,area,specific-area,mean-length,length-sum,dispersal-area,dispersal-length,wetness"
    arguments = ("map", "huge.vrt", "map", "--products", products, "--memory", "900T")
    assert "GB of disk" in run_expecting_error(*arguments, "--device=99")


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_interrupted_map_preserves_the_previous_map(signal_number, rough_dem, valley_dem):
    products = ("--products", "filled,area", "--overwrite")
    run_thalweg("map", valley_dem, "map", *products)
    expected = read_files("map")
    with start_and_pause_at_stage("drainage", "map", rough_dem, "map", *products) as job:
        job.send_signal(signal_number)
        job.send_signal(signal.SIGCONT)
        assert job.wait() == (-signal_number if signal_number == signal.SIGKILL else 130)
    assert read_files("map") == expected
    if signal_number == signal.SIGKILL:
        run_thalweg("map", valley_dem, "map", *products)
    assert list_names("map") == sorted(expected)


def test_concurrent_job_cannot_write_a_locked_output(rough_dem, valley_dem):
    with start_and_pause_at_stage("drainage", "map", rough_dem, "map", "--products", "filled,area") as job:
        try:
            assert "another job" in run_expecting_error("map", valley_dem, "map", "--overwrite")
            assert "another job" in run_expecting_error("area", valley_dem, "map/area.tif", "--overwrite")
            run_thalweg("area", valley_dem, "map/other.tif")
        finally:
            job.send_signal(signal.SIGCONT)
        assert job.wait() == 0
    assert read_raster("map/area.tif").shape == (800, 800)
    assert read_raster("map/other.tif").shape == (21, 21)


def test_report_lists_products_device_and_timings_of_the_latest_job(valley_dem):
    run_thalweg("map", valley_dem, "map", "--products", "filled")
    result = run_thalweg("map", valley_dem, "map", "--products", "area,wetness", "--overwrite")
    report = json.loads(Path("map/report.json").read_text())
    assert report["products"] == ["area", "wetness"]
    assert report["area_drained_m2"] == pytest.approx(441)
    assert report["device"] in run_thalweg("devices").stdout
    assert report["seconds"]["drainage"] > 0
    assert "filled.tif" in result.stderr
    assert result.stdout.splitlines()[-1] == os.fspath(Path("map/report.json"))
