"""The driver from Python: names, options, laziness, the cache and threads."""

import json
import random
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    compute_raster,
    create_rough_hills,
    create_valley,
    get_cell_centre,
    read_features,
    read_raster,
    run_thalweg,
    write_raster,
)
from hosts import assert_same_features, assert_same_raster, load_driver, write_small_dem
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal, ogr


@pytest.fixture(scope="module", autouse=True)
def _driver():
    load_driver()


@pytest.fixture
def dem():
    return write_small_dem("dem.tif")


@pytest.fixture
def computation_log():
    """A list of the driver's computations on this thread, collected from its debug messages."""
    messages = []

    def record_message(_level, _number, message):
        if message.startswith("THALWEG: computing "):
            messages.append(message.removeprefix("THALWEG: computing "))

    gdal.SetConfigOption("CPL_DEBUG", "THALWEG")
    gdal.PushErrorHandler(record_message)
    yield messages
    gdal.PopErrorHandler()
    for option in ("CPL_DEBUG", "THALWEG_CACHE_MB"):
        gdal.SetConfigOption(option, None)


def test_open_is_lazy_and_reads_share_cached_stages(dem, computation_log):
    dataset = gdal.Open("THALWEG:area:dem.tif")
    assert "m2" in gdal.Info(dataset)
    assert gdal.Open("THALWEG:dem.tif").GetSubDatasets()
    assert computation_log == []

    dataset.ReadAsArray(3, 4, 1, 1)
    del dataset
    for name in ("thalweg:AREA:dem.tif", f"THALWEG:area:{dem.resolve()}", "THALWEG:wetness:dem.tif"):
        read_raster(name)
    assert computation_log == ["area afresh", "wetness from kept stages"]
    assert_array_equal(read_raster("THALWEG:wetness:dem.tif"), compute_raster("wetness", dem))


def test_a_huge_dem_opens_and_is_refused_on_reading():
    Path("huge.vrt").write_text(
        '<VRTDataset rasterXSize="2000000" rasterYSize="2000000"><SRS>EPSG:32633</SRS>'
        '<GeoTransform>0,1,0,5e6,0,-1</GeoTransform><VRTRasterBand dataType="Float32" band="1"/></VRTDataset>'
    )
    dataset = gdal.Open("THALWEG:area:huge.vrt")
    assert dataset.RasterXSize == 2_000_000
    with pytest.raises(RuntimeError, match="past the limit"):
        dataset.ReadAsArray(0, 0, 1, 1)


def test_a_job_in_tiles_gives_the_same_datasets_and_leaves_no_files():
    write_raster("tall.tif", create_rough_hills(300, 150))
    tiled_suffix = "tile-rows=128,scratch=scratch:tall.tif"
    assert_same_raster(f"THALWEG:hand,{tiled_suffix}", "THALWEG:hand:tall.tif")
    for layer in ("reaches", "basins"):
        assert read_features(f"THALWEG:network,{tiled_suffix}", layer)
        assert_same_features(f"THALWEG:network,{tiled_suffix}", "THALWEG:network:tall.tif", layer)
    assert list(Path("scratch").iterdir()) == []


def test_dataset_rejects_the_scheduler_option(dem):
    with pytest.raises(RuntimeError, match="scheduler"):
        gdal.Open(f'THALWEG:area,scheduler="tcp://127.0.0.1:9":{dem}')
    Path("job.json").write_text('{"scheduler": "tcp://127.0.0.1:9"}')
    with pytest.raises(RuntimeError, match="cannot use a Dask scheduler"):
        read_raster(f"THALWEG:area,config=job.json:{dem}")


def test_cache_evicts_products_over_its_size_limit(dem, computation_log):
    gdal.SetConfigOption("THALWEG_CACHE_MB", "0.15")  # The cache holds one product of this DEM.
    for product in ("area", "area", "azimuth", "area"):
        read_raster(f"THALWEG:{product}:{dem}")
    assert computation_log == ["area afresh", "azimuth afresh", "area afresh"]


@pytest.mark.parametrize("change_kind", ["file", "memory", "mosaic", "product", "option"])
def test_changed_input_invalidates_the_cache(change_kind, valley_dem):
    """Each rewrite keeps the file's size, and occurs within the same second."""
    path = "/vsimem/changing.tif" if change_kind == "memory" else "changing.tif"
    write_raster(path, create_valley(21))
    gdal.Translate("mosaic.vrt", path)
    name = {
        "mosaic": "THALWEG:filled:mosaic.vrt",
        "product": f"THALWEG:filled:THALWEG:filled:{path}",
        "option": f"THALWEG:area,weights={path}:{valley_dem}",
    }.get(change_kind, f"THALWEG:filled:{path}")
    original_values = read_raster(name)
    write_raster(path, 2 * create_valley(21))
    assert_allclose(read_raster(name), 2 * original_values, rtol=1e-5)


def test_concurrent_window_reads_match_the_full_raster(dem):
    expected_cells = {product: compute_raster(product, dem) for product in ("area", "azimuth")}
    shared_datasets = {product: gdal.Open(f"THALWEG:{product}:dem.tif") for product in expected_cells}

    def check_random_window(seed):
        generator = random.Random(seed)
        product = generator.choice(list(expected_cells))
        dataset = shared_datasets[product] if seed % 3 else gdal.Open(f"THALWEG:{product}:dem.tif")
        x, y = generator.randrange(270), generator.randrange(90)
        width, height = generator.randint(1, 270 - x), generator.randint(1, 90 - y)
        assert_array_equal(
            dataset.ReadAsArray(x, y, width, height), expected_cells[product][y : y + height, x : x + width]
        )

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(check_random_window, range(300)))
    band = shared_datasets["area"].GetRasterBand(1)
    assert band.ComputeRasterMinMax(False)[1] == np.nanmax(expected_cells["area"])
    assert_array_equal(band.GetMaskBand().ReadAsArray() == 0, np.isnan(expected_cells["area"]))


def test_inline_options_open_options_and_job_file_are_equivalent(dem):
    expected = compute_raster("channels", dem, "--channel-area", 90)
    assert not np.array_equal(expected, compute_raster("channels", dem), equal_nan=True)
    Path("job.json").write_text(json.dumps({"channel-area": 90, "eye-height": 5}))
    opened = gdal.OpenEx("THALWEG:channels:dem.tif", open_options=["CHANNEL_AREA=90"])
    gdal.Translate("opened.vrt", opened)
    for options in ("channel-area=90", 'CHANNEL_AREA="90",crs=EPSG:32633', "config=job.json"):
        assert_array_equal(read_raster(f"THALWEG:channels,{options}:dem.tif"), expected)
    assert_array_equal(read_raster("opened.vrt"), expected)


@pytest.mark.parametrize(
    ("name", "open_options", "expected_pattern"),
    [
        ("aera:valley.tif", [], "did you mean area"),
        ("area,keep-deper-than=1:valley.tif", [], "did you mean keep-deeper-than"),
        ("area:valley.tif", ["KEEP_DEEPER_THAN=-1"], "a number from 0"),
        ("area:valley.tif", ["NONSENSE=1"], "no option"),
        ("area,band=1:valley.tif", ["BAND=2"], "twice"),
        ("area,eye-height=5:valley.tif", [], "no bearing"),
        ("area,co=TILED=NO:valley.tif", [], "for writing files"),
        ('area,mask="a:valley.tif', [], "not closed"),
        ("area,band=1", [], "no DEM"),
        ("area:", [], "name is missing"),
        ("area:absent.tif", [], "absent.tif"),
        ("viewshed:valley.tif", [], "needs POINTS"),
        ("network:valley.tif", [], "features, not a raster"),
    ],
)
@pytest.mark.usefixtures("valley_dem")
def test_invalid_connection_string_or_option_is_an_error(name, open_options, expected_pattern):
    with pytest.raises(RuntimeError, match=expected_pattern):
        gdal.OpenEx(f"THALWEG:{name}", gdal.OF_RASTER, open_options=open_options)


def test_random_connection_strings_round_trip_or_are_errors(valley_dem):
    """scripts/fuzz-connection fuzzes the parser alone, with far more inputs."""
    tokens = [
        *',,::=="\\ é',
        '""',
        "area",
        "band",
        "crs",
        "EPSG",
        "1",
        "THALWEG:",
        "valley.tif",
        ":valley.tif",
    ]
    generator = random.Random(1)
    opened_count = 0
    for _ in range(1500):
        name = (
            "THALWEG:"
            + generator.choice(["", "area", "area,"])
            + "".join(generator.choices(tokens, k=generator.randrange(6)))
        )
        try:
            dataset = gdal.Open(name)
        except RuntimeError as error:
            assert "Thalweg: " in str(error), name  # noqa: PT017
        else:
            assert gdal.Open(dataset.GetDescription()).GetDescription() == dataset.GetDescription()
            opened_count += 1
    assert opened_count > 0


def test_dem_may_be_any_gdal_dataset_name(valley_dem):
    run_thalweg("area", valley_dem, "area.tif")
    gdal.FileFromMemBuffer("/vsimem/valley.tif", valley_dem.read_bytes())
    with zipfile.ZipFile("dems.zip", "w") as archive:
        archive.write(valley_dem, "a.tif")
    shutil.copy(valley_dem, "area")
    names = [
        "/vsimem/valley.tif",
        "/vsizip/dems.zip/a.tif",
        "vrt://valley.tif?bands=1",
        "GTIFF_DIR:1:valley.tif",
    ]
    for name in (*names, '"valley.tif"', "area", "THALWEG:filled:valley.tif"):
        assert_same_raster(f"THALWEG:area:{name}", "area.tif")


def test_recursive_dem_is_an_error(valley_dem):
    gdal.Translate("loop.vrt", valley_dem.name)
    Path("loop.vrt").write_text(
        Path("loop.vrt").read_text().replace('"1">valley.tif', '"0">THALWEG:filled:loop.vrt')
    )
    with pytest.raises(RuntimeError):
        read_raster("THALWEG:area:loop.vrt")


def test_subdataset_listing_has_every_product(valley_dem, catalogue):
    listing = gdal.OpenEx("THALWEG:valley.tif", open_options=["CHANNEL_AREA=30"])
    names = [name for name, _ in listing.GetSubDatasets()]
    assert {"THALWEG:area:valley.tif", "THALWEG:channels,CHANNEL_AREA=30:valley.tif"} <= set(names)
    rasters = [gdal.Open(name).GetMetadataItem("THALWEG_PRODUCT") for name in names]
    assert sorted([*rasters, *listing.GetMetadata()]) == sorted(
        product["name"] for product in catalogue["products"]
    )
    assert "needs POINTS" in listing.GetMetadataItem("viewshed")


def test_layers_have_independent_filters_and_cursors(dem):
    run_thalweg("network", dem, "network.gpkg")
    filtered_dataset, unfiltered_dataset = (ogr.Open("THALWEG:network:dem.tif") for _ in range(2))
    file_dataset = ogr.Open("network.gpkg")
    for dataset in (filtered_dataset, file_dataset):
        reaches = dataset.GetLayerByName("reaches")
        reaches.SetAttributeFilter("strahler = 1")
        reaches.SetSpatialFilterRect(*get_cell_centre(0, 89), *get_cell_centre(150, 0))
    ids = [
        sorted(feature.GetFID() for feature in dataset.GetLayer(0))
        for dataset in (filtered_dataset, file_dataset, unfiltered_dataset)
    ]
    assert ids[0] == ids[1]
    assert 0 < len(ids[0]) < len(ids[2]) == unfiltered_dataset.GetLayer(0).GetFeatureCount()


def test_watersheds_open_as_raster_and_as_polygons(valley_dem):
    Path("points.csv").write_text("x,y,name\n{},{},weir\n".format(*get_cell_centre(10, 15)))
    name = "THALWEG:watersheds,points=points.csv:valley.tif"
    run_thalweg("watersheds", valley_dem, "watersheds.gpkg", "--points", "points.csv")
    assert_same_features(name, "watersheds.gpkg")
    read_raster(name.replace("watersheds", "viewshed"))
    assert gdal.GetLastErrorMsg() == ""
    assert (read_raster(name) == 1).sum() == pytest.approx(
        read_features(name)[0]["geometry"].Area(), rel=0.05
    )


def test_cancelled_read_can_be_retried(dem):
    dataset = gdal.Open("THALWEG:area:dem.tif")
    with pytest.raises(RuntimeError, match="cancelled"):
        dataset.GetRasterBand(1).ReadAsArray(callback=lambda *_: 0)
    assert_array_equal(dataset.ReadAsArray(), compute_raster("area", dem))


def test_one_cell_dem_is_valid_and_all_nodata_dem_is_an_error():
    write_raster("one.tif", np.ones((1, 1), np.float32))
    assert read_raster("THALWEG:area:one.tif").tolist() == [[1]]
    assert read_features("THALWEG:network:one.tif", "reaches") == []
    write_raster("void.tif", np.full((5, 5), np.nan, np.float32))
    for read, product in ((read_raster, "area"), (read_features, "network")):
        with pytest.raises(RuntimeError, match=r"no data|nodata"):
            read(f"THALWEG:{product}:void.tif")
