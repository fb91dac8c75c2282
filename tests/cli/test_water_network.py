"""The channel network and the hillslope products on lakes, wide rivers, coasts and closed basins."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    assert_same_maps,
    read_features,
    read_raster,
    read_report,
    run_thalweg,
    write_raster,
)

CHANNEL, HEAD, CONFLUENCE, WATER = 1, 2, 8, 64
CELL_SIZE = 10
LAKE_LEVEL = 100
PRODUCT_NAMES = (
    "channel-flags",
    "basins",
    "flanks",
    "hand",
    "channel-distance",
    "hillslope-length",
    "ridges",
)


def compute_map(heights, *options, directory="map"):
    """Maps `heights`, and returns the rasters of PRODUCT_NAMES by name."""
    dem = write_raster("dem.tif", heights.astype(np.float32), cell=CELL_SIZE)
    run_thalweg(
        "map", dem, directory, "--overwrite", f"--products=network,{','.join(PRODUCT_NAMES)}", *options
    )
    rasters = {name: read_raster(f"{directory}/{name}.tif") for name in PRODUCT_NAMES}
    rasters["channel-flags"] = rasters["channel-flags"].astype(int)
    return rasters


def write_points(path, cells):
    """Writes the centres of (row, column) `cells`."""
    lines = (f"{WEST + CELL_SIZE * (x + 0.5)},{NORTH - CELL_SIZE * (y + 0.5)}\n" for y, x in cells)
    Path(path).write_text("x,y\n" + "".join(lines))
    return path


def create_lake():
    """Returns heights and the lake's mask. Valleys enter at columns 20, 40 and 60; one leaves at 40."""
    row, column = np.indices((110, 81))
    is_lake = (row >= 40) & (row < 80) & (abs(column - 40) <= 30)
    upstream = 0.5 * (40 - row) + np.minimum(abs(abs(column - 40) - 20), abs(column - 40))
    beside = abs(column - 40) - 30
    downstream = 0.2 * (79 - row) + abs(column - 40)
    return LAKE_LEVEL + np.select([is_lake, row < 40, row < 80], [0, upstream, beside], downstream), is_lake


def create_river(angle_degrees):
    """Returns heights, and each cell's distance in cells from the axis of a stepped river 25 cells wide."""
    row, column = np.indices((200, 161)) - np.array([100, 80])[:, None, None]
    angle = np.radians(angle_degrees)
    along = row * np.cos(angle) + column * np.sin(angle)
    offset = abs(column * np.cos(angle) - row * np.sin(angle))
    return 50 - 0.2 * np.floor(along / 40) + 0.8 * np.maximum(offset - 12, 0), offset


@pytest.mark.sanitize
def test_inflows_cross_a_lake_and_share_one_basin():
    heights, is_lake = create_lake()
    rasters = compute_map(heights, "--channel-area=10000")
    flags = rasters["channel-flags"]
    assert not (flags[is_lake] & HEAD).any()
    np.testing.assert_array_equal(flags & WATER > 0, is_lake & (flags > 0))

    reaches = read_features("map/network.gpkg", "reaches")
    reach_by_id = {reach["id"]: reach for reach in reaches}
    lake_reaches = [reach for reach in reaches if reach["water_body_id"]]
    inflow_reaches = defaultdict(list)
    for reach in reaches:
        inflow_reaches[reach["downstream_id"]].append(reach)
    assert all(inflow_reaches[reach["id"]] for reach in lake_reaches)
    (last_reach,) = (
        reach for reach in lake_reaches if not reach_by_id[reach["downstream_id"]]["water_body_id"]
    )
    assert last_reach["shreve"] >= 3
    assert last_reach["strahler"] == reach_by_id[last_reach["downstream_id"]]["strahler"] >= 2
    assert last_reach["area_m2"] == pytest.approx(80 * 81 * CELL_SIZE**2, rel=0.03)
    for reach in reaches:
        basin_area = (rasters["basins"] == reach["id"]).sum() * CELL_SIZE**2
        inflow_area = sum(inflow["area_m2"] for inflow in inflow_reaches[reach["id"]])
        assert reach["area_m2"] == pytest.approx(basin_area + inflow_area, rel=2e-3)

    assert set(rasters["basins"][is_lake]) == {last_reach["id"]}
    assert (rasters["basins"][45:75, :10] == last_reach["id"]).all()
    np.testing.assert_array_equal(abs(rasters["flanks"]), rasters["basins"])
    assert (rasters["flanks"][45:75, :15] > 0).all()
    assert (rasters["flanks"][45:75, -15:] < 0).all()
    for basin in read_features("map/network.gpkg", "basins"):
        assert basin["area_m2"] == pytest.approx(basin["geometry"].GetArea(), rel=2e-3)

    report = read_report("map")
    water_length = sum(reach["length_m"] for reach in lake_reaches)
    land_length = sum(reach["length_m"] for reach in reaches) - water_length
    assert report["water_path_length_km"] == pytest.approx(water_length / 1000)
    assert report["channel_length_km"] == pytest.approx(land_length / 1000)
    land_area = (~is_lake).sum() * CELL_SIZE**2
    assert report["drainage_density_per_km"] == pytest.approx(1000 * land_length / land_area, rel=2e-3)


def test_hillslopes_end_at_a_lake_without_channels():
    heights, is_lake = create_lake()
    heights[:, :4] = heights[:, 8:4:-1]  # A ridge in column 4, which is 6 cells from the lake.
    rasters = compute_map(heights, "--channel-area=1e9")
    assert not rasters["channel-flags"].any()
    for name in ("hand", "channel-distance", "ridges"):
        assert (rasters[name][is_lake] == 0).all(), name
    assert np.isnan(rasters["hillslope-length"][is_lake]).all()
    np.testing.assert_allclose(rasters["hand"][60, 5:10], [5, 4, 3, 2, 1])
    np.testing.assert_allclose(rasters["channel-distance"][60, 5:10], [50, 40, 30, 20, 10], rtol=1e-3)
    np.testing.assert_allclose(rasters["hillslope-length"][60, 5:10], 60, atol=5)
    assert rasters["ridges"][60, :10].nonzero()[0].tolist() == [4]


@pytest.mark.parametrize(("head", "options"), [((60, 25), ()), ((39, 20), ("--stub-length=30",))])
def test_head_on_or_beside_a_lake_moves_to_its_outflow(head, options):
    heights, _ = create_lake()
    flags = compute_map(heights, "--heads", write_points("heads.csv", [head]), *options)["channel-flags"]
    assert np.argwhere(flags & HEAD).tolist() == [[80, 40]]
    assert np.argwhere(flags).tolist() == [[row, 40] for row in range(80, 110)]


@pytest.mark.parametrize("angle_degrees", [0, 25])
def test_wide_river_has_one_centreline_from_edge_to_edge(angle_degrees):
    heights, offset = create_river(angle_degrees)
    rasters = compute_map(heights, "--channel-area=1e9")
    flags = rasters["channel-flags"]
    assert not (flags & (HEAD | CONFLUENCE)).any()
    assert (flags > 0).any(axis=1).all()
    assert offset[20:-20][flags[20:-20] > 0].max() < 3
    assert offset[0][flags[0] > 0].min() < 3
    assert read_report("map")["channel_length_km"] == 0
    # Each row has one centreline, with the right flank on its west and the left flank on its east.
    assert (np.diff(np.sign(rasters["flanks"][40:-40]), axis=1) <= 0).all()
    is_bank = (offset > 13) & (offset < 30)
    is_bank[:20] = is_bank[-20:] = False
    np.testing.assert_allclose(rasters["hand"][is_bank], 0.8 * (offset[is_bank] - 12), atol=0.21)
    np.testing.assert_allclose(
        rasters["channel-distance"][is_bank], CELL_SIZE * (offset[is_bank] - 12), atol=15
    )


def test_point_on_a_centreline_gets_only_the_river_upstream():
    dem = write_raster("dem.tif", create_river(0)[0].astype(np.float32), cell=CELL_SIZE)
    run_thalweg("watersheds", dem, "out.gpkg", "--points", write_points("points.csv", [(70, 80), (150, 80)]))
    areas = [watershed["area_m2"] for watershed in read_features("out.gpkg")]
    assert areas == pytest.approx([row_count * 161 * CELL_SIZE**2 for row_count in (71, 151)], rel=0.05)


def test_hand_refers_to_the_water_of_a_lake_with_a_blocked_outlet():
    heights, is_lake = create_lake()
    heights[80:95] = np.maximum(heights[80:95], LAKE_LEVEL + 0.3 * np.arange(1, 16)[:, None])
    hand = compute_map(heights, "--channel-area=10000")["hand"]
    assert (hand[is_lake] == 0).all()
    np.testing.assert_allclose(hand[60, 1:10], heights[60, 1:10] - LAKE_LEVEL, atol=1e-4)


def test_coast_has_hand_and_no_basin():
    row = np.indices((60, 40))[0]
    heights = np.maximum(0.5 * (30 - row), 0)
    rasters = compute_map(heights)
    np.testing.assert_allclose(rasters["hand"][:30], heights[:30])
    np.testing.assert_allclose(rasters["channel-distance"][:30], CELL_SIZE * (30 - row[:30]), rtol=1e-3)
    assert np.isnan(rasters["hand"][30:]).all()
    assert not rasters["basins"].any()


def test_floor_of_a_closed_basin_is_drainage():
    radius = np.hypot(*(np.indices((61, 61)) - 30))
    rasters = compute_map(200 + 2 * radius, "--keep-deeper-than=5", "--channel-area=1e9")
    np.testing.assert_allclose(rasters["hand"], 2 * radius, atol=1e-4)
    np.testing.assert_allclose(rasters["channel-distance"], CELL_SIZE * radius, atol=1.5 * CELL_SIZE)


def test_tiles_do_not_change_a_map_with_water():
    heights = create_lake()[0]
    compute_map(heights, "--channel-area=10000")
    compute_map(heights, "--channel-area=10000", "--tile-rows=16", directory="tiled")
    assert_same_maps("tiled", "map")
