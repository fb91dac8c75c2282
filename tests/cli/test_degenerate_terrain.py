"""Drainage across nodata holes, flat reaches, clipped catchments, embankments and depressions."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    compute_raster,
    create_valley,
    get_cell_centre,
    read_features,
    read_raster,
    run_thalweg,
    write_features,
    write_raster,
)
from numpy.testing import assert_array_equal
from osgeo import gdal

pytestmark = pytest.mark.sanitize


def compute_channels(heights, *options, area=100):
    """Returns the channel mask, and the reaches."""
    products = ("--products", "area,channels,edge-inflow,network", "--channel-area", area)
    run_thalweg("map", write_raster("dem.tif", heights), "map", *products, "--overwrite", *options)
    return read_raster("map/channels.tif") > 0, read_features("map/network.gpkg", "reaches")


def create_dammed_valley():
    """Returns a valley with an embankment, 2 m high at the axis and 3 cells wide."""
    heights = create_valley(41)
    heights[19:22] = np.maximum(heights[19:22], heights[20, 20] + 2)
    return heights


def test_flow_crosses_a_nodata_hole_unless_holes_are_sinks(valley_dem):
    expected = compute_raster("area", valley_dem)
    heights = create_valley(21)
    heights[10, 10] = np.nan
    dem = write_raster("holed.tif", heights)
    actual = compute_raster("area", dem)
    assert actual[20, 10] == pytest.approx(expected[20, 10] - 1, abs=0.01)
    assert np.isnan(actual[10, 10])
    assert compute_raster("area", dem, "--holes", "sink")[20, 10] < expected[20, 10] - expected[9, 10]


def test_channel_is_continuous_through_a_flat_reach_with_a_pit():
    heights = create_valley(51)
    heights[15:35, 25] = heights[34, 25]
    heights[25, 25] -= 0.2
    channels, reaches = compute_channels(heights)
    assert len(reaches) == 1
    assert channels[5:, 25].all()
    assert channels.sum() == channels[:, 25].sum()


def test_clipped_valley_has_a_channel_flagged_as_edge_cut():
    channels, reaches = compute_channels(create_valley(21)[10:], area=30)
    assert (read_raster("map/area.tif") > 0).all()
    assert channels[5:, 10].all()
    assert (read_raster("map/edge-inflow.tif")[:, 10] == 1).all()
    assert [reach["edge_cut"] for reach in reaches] == [True]


def test_channel_crosses_an_embankment_at_the_valley_axis():
    channels, reaches = compute_channels(create_dammed_valley())
    assert len(reaches) == 1
    assert channels[5:, 20].all()


def test_a_culvert_is_followed_in_any_crs_and_either_direction():
    """The culvert crosses the embankment two cells off the valley axis, away from the default route."""
    heights = create_dammed_valley()
    culvert = [get_cell_centre(*cell) for cell in [(20, 16), (22, 18), (22, 22), (20, 24)]]
    for name, vertices in [("down.gpkg", culvert), ("up.gpkg", culvert[::-1])]:
        write_features(name, ["LINESTRING(" + ",".join(f"{x} {y}" for x, y in vertices) + ")"])
    gdal.VectorTranslate("degrees.geojson", "up.gpkg", dstSRS="EPSG:4326")
    gdal.VectorTranslate("laea.shp", "down.gpkg", dstSRS="EPSG:3035", geometryType="MULTILINESTRING")
    channels, reaches = compute_channels(heights, "--burn", "down.gpkg")
    assert len(reaches) == 1
    assert np.argwhere(channels[20]).tolist() == [[22]]
    area = read_raster("map/area.tif")
    assert area[20, 22] > 0.95 * 19 * 41
    for line_file in ("up.gpkg", "degrees.geojson", "laea.shp"):
        assert_array_equal(compute_raster("area", "dem.tif", "--burn", line_file), area, line_file)
    assert_array_equal(compute_raster("filled", "dem.tif")[19:], heights[19:])


def test_keep_deeper_than_keeps_a_deep_depression_and_fills_a_shallow_one():
    heights = create_valley(41)
    heights[10, 20] -= 10
    heights[30, 20] -= 0.15
    dem = write_raster("dem.tif", heights)
    drained = compute_raster("area", dem)
    retained = compute_raster("area", dem, "--keep-deeper-than", 1)
    assert retained[10, 20] > 10 * 41
    assert retained[40, 20] == pytest.approx(drained[40, 20] - retained[10, 20], abs=1)
    filled = compute_raster("filled", dem, "--keep-deeper-than", 1)
    assert np.argwhere(filled > heights).tolist() == [[30, 20]]


def test_maps_do_not_depend_on_the_number_of_threads():
    """Integer heights produce many pits and passes of equal height."""
    dem = write_raster("dem.tif", np.random.default_rng(1).integers(1, 6, (300, 280), np.int16))
    for thread_count in ("1", "5"):
        thread_environment = dict.fromkeys(["THALWEG_NUM_THREADS", "GDAL_NUM_THREADS"], thread_count)
        run_thalweg(
            "map", dem, thread_count, "--device", "cpu", "--channel-area", 100, env=thread_environment
        )
    raster_names = [path.name for path in Path("1").glob("*.tif")]
    assert "basins.tif" in raster_names
    for name in raster_names:
        assert_array_equal(read_raster(f"5/{name}"), read_raster(f"1/{name}"), name)
