"""Cuts through banks: where they are made, the products that show them, `--barriers` and `--burn`."""

import numpy as np
import pytest
from helpers import (
    assert_same_maps,
    compute_raster,
    get_cell_centre,
    read_features,
    read_raster,
    read_report,
    run_thalweg,
    write_features,
    write_raster,
)
from numpy.testing import assert_array_equal

ROW, COLUMN = np.indices((70, 61))


def create_road_valley():
    """Returns a valley that drains south along column 30, with a road on rows 33 to 37."""
    heights = 50 - 0.02 * ROW + 0.1 * abs(COLUMN - 30)
    heights[33:38] = np.maximum(heights[33:38], 51)
    return heights


def write_lines(path, *lines):
    """Writes lines whose vertices are (column, row)."""
    texts = (",".join("{} {}".format(*get_cell_centre(*cell)) for cell in line) for line in lines)
    write_features(path, [f"LINESTRING({text})" for text in texts])
    return path


def compute_breaches(dem, *options, directory="map"):
    """Returns the features of `breaches`, and leaves `area` and `conditioned` in `directory`."""
    run_thalweg("map", dem, directory, "--products", "area,breaches,conditioned", "--overwrite", *options)
    return read_features(f"{directory}/breaches.gpkg")


def get_vertices(breach):
    return np.array(breach["geometry"].GetPoints())


@pytest.mark.sanitize
def test_breaches_and_conditioned_describe_the_cut_through_a_road():
    heights = create_road_valley().astype(np.float32)
    heights[5, 5] = np.nan
    (breach,) = compute_breaches(write_raster("dem.tif", heights))
    assert (breach["id"], breach["source"], breach["length_m"]) == (
        1,
        "automatic",
        pytest.approx(6, abs=0.01),
    )
    assert breach["depth_m"] == pytest.approx(1 + 0.02 * 37, abs=0.001)
    assert 33 * 61 <= breach["area_m2"] <= 38 * 61
    expected_vertices = [(*get_cell_centre(30, row), heights[row, 30]) for row in (32, 38)]
    np.testing.assert_allclose(get_vertices(breach), expected_vertices, rtol=0, atol=0.001)
    conditioned = read_raster("map/conditioned.tif")
    np.testing.assert_allclose(conditioned[33:38, 30], 50 - 0.02 * np.arange(33, 38), atol=1e-4)
    conditioned[33:38, 30] = 51
    assert_array_equal(conditioned, heights)
    assert read_report("map")["drainage"]["banks_crossed"] == 1
    run_thalweg("network", "dem.tif", "network.gpkg")
    assert [feature["area_m2"] for feature in read_features("network.gpkg", "breaches")] == [
        breach["area_m2"]
    ]


def test_conditioned_is_in_the_unit_of_the_dem():
    feet = (create_road_valley() / 0.3048).astype(np.float32)
    conditioned = compute_raster("conditioned", write_raster("dem.tif", feet), "--z-unit", "ft")
    assert np.argwhere(conditioned != feet).tolist() == [[row, 30] for row in range(33, 38)]
    assert conditioned[35, 30] == pytest.approx((50 - 0.02 * 35) / 0.3048, abs=0.001)


@pytest.mark.parametrize(
    ("hole_depth", "half_width", "cell"), [(0.4, 3, 1), (0.8, 5, 1), (1.5, 3, 2), (1, 12, 1), (1, 2, 5)]
)
def test_scour_hole_overflows_between_levees(hole_depth, half_width, cell):
    offset = abs(COLUMN - 30)
    heights = (
        20
        - 0.003 * cell * ROW
        + np.select([offset <= half_width, offset <= half_width + 3], [0.02 * offset, 1.5], -2)
    )
    heights[(abs(ROW - 35) < 4) & (offset <= half_width)] -= hole_depth
    assert compute_breaches(write_raster("dem.tif", heights, cell=cell)) == []


def test_pool_overflows_along_a_bend():
    bed_column = 30 + np.maximum(8 - 0.8 * abs(ROW - 35), 0)
    heights = 20 - 0.03 * ROW + np.clip(0.7 * (abs(COLUMN - bed_column) - 1), 0, 1.4)
    heights[23:26, 29:32] -= 0.5
    assert compute_breaches(write_raster("dem.tif", heights)) == []


@pytest.mark.parametrize("landform", ["sinkhole", "crater", "flat crater", "potholes"])
def test_rim_of_a_natural_depression_is_not_cut(landform):
    radius = np.hypot(ROW - 25, COLUMN - 30)
    heights = {
        "sinkhole": -0.15 * ROW - np.maximum(5 - 0.6 * radius, 0),
        "crater": -0.01 * ROW + np.minimum(3 + 0.4 * radius, np.maximum(13 - 0.6 * radius, 0)),
        "flat crater": np.clip(4 - 0.8 * abs(radius - 18), 1.0 * (radius < 18), None) - 0.01 * ROW,
        "potholes": -0.02 * ROW + 0.6 * np.cos(ROW / 5) + 0.002 * (COLUMN - 30) ** 2,
    }[landform]
    assert compute_breaches(write_raster("dem.tif", 100 + heights)) == []


@pytest.mark.parametrize("fall_per_bridge", [0, 0.3])
def test_wide_flat_river_passes_under_its_bridges(fall_per_bridge):
    row, column = np.indices((240, 81))
    heights = 30 - fall_per_bridge * (row // 80) + np.clip(0.5 * (abs(column - 40) - 20), 0, None)
    heights[(row % 80 < 5) & (row >= 80)] = 33
    heights[:2] = 34
    breaches = compute_breaches(write_raster("dem.tif", heights, cell=2))
    assert len(breaches) == 2
    for breach, bridge_row in zip(breaches, (80, 160), strict=True):
        assert breach["area_m2"] > 4 * 75 * (bridge_row - 2)
        assert get_vertices(breach)[0, 1] > get_vertices(breach)[-1, 1]
        assert get_vertices(breach)[0, 0] == pytest.approx(get_cell_centre(81, 0)[0], abs=4)


def test_reservoir_is_not_drained_through_its_dike():
    row, column = np.indices((120, 100))
    heights = 58 + np.clip(0.4 * np.maximum(abs(column - 40) - 25, abs(row - 50) - 35), 0, None)
    heights = np.minimum(heights, 60 - 0.5 * np.maximum(np.maximum(column - 72, row - 97), 0))
    assert compute_breaches(write_raster("dem.tif", np.maximum(heights, 52 - 0.01 * row), cell=2)) == []


def test_ditch_that_ends_at_a_road_is_led_under_it():
    heights = np.select([COLUMN < 30, COLUMN < 36], [21.0, 21.3], 19.9 - 0.05 * (COLUMN - 36))
    heights[20:, 27:30] = 20 + 0.01 * (ROW - 20)[20:, 27:30]
    (breach,) = compute_breaches(write_raster("dem.tif", heights))
    assert get_vertices(breach)[-1, 0] == get_cell_centre(36, 0)[0]


@pytest.mark.parametrize("barrier", [[(0, 35), (60, 35)], [(0, 5), (60, 65)], [(60, 4), (0, 65)]])
def test_no_cut_crosses_a_barrier(barrier):
    dem = write_raster("dem.tif", create_road_valley())
    breaches = compute_breaches(dem, "--barriers", write_lines("wall.gpkg", barrier))
    (wall,) = read_features("wall.gpkg")
    assert not any(breach["geometry"].Intersects(wall["geometry"]) for breach in breaches)
    assert len(compute_breaches(dem, "--barriers", write_lines("far.gpkg", [(0, 60), (60, 60)]))) == 1


def test_outline_of_a_polygon_is_a_barrier():
    corners = [(0, 0), (60, 0), (60, 35), (0, 35), (0, 0)]
    ring = ",".join("{} {}".format(*get_cell_centre(*cell)) for cell in corners)
    write_features("polder.gpkg", [f"POLYGON(({ring}))"])
    assert compute_breaches(write_raster("dem.tif", create_road_valley()), "--barriers", "polder.gpkg") == []


def test_cuts_follow_a_flip_and_a_transposition():
    heights = create_road_valley() + np.random.default_rng(5).normal(0, 0.05, ROW.shape)
    expected = compute_raster("conditioned", write_raster("dem.tif", heights))
    assert (heights - expected).max() > 1
    actual = compute_raster("conditioned", write_raster("turned.tif", heights[::-1].T.copy()))
    assert_array_equal(actual.T[::-1], expected)


def test_diagonal_cut_does_not_pass_between_the_cells_of_a_barrier():
    row, column = np.indices((61, 61))
    heights = 50 - 0.02 * (row + column) + 0.1 * abs(row - column)
    dem = write_raster("dem.tif", np.where(abs(row + column - 61) < 4, np.maximum(heights, 50.5), heights))
    assert len(compute_breaches(dem)) == 1
    assert compute_breaches(dem, "--barriers", write_lines("wall.gpkg", [(0, 61), (61, 0)])) == []


def test_burn_captures_a_stream_beside_the_end_of_its_line():
    dem = write_raster("dem.tif", create_road_valley())
    (breach,) = compute_breaches(dem, "--burn", write_lines("culvert.gpkg", [(36, 38), (36, 32)]))
    assert breach["source"] == "burn"
    assert get_vertices(breach)[0, 1] > get_vertices(breach)[-1, 1]
    assert read_raster("map/area.tif")[35, 36] > 30 * 61
    assert read_report("map")["drainage"]["banks_crossed"] == 0


@pytest.mark.parametrize("pit_depth", [1.5, 30])
def test_burn_cuts_a_wide_bank_but_does_not_carry_the_floor_of_a_pit(pit_depth):
    row, column = np.indices((400, 21))
    ground = 80 - 0.02 * row + 0.2 * abs(column - 10)
    heights = ground - pit_depth * ((abs(row - 40) < 15) & (abs(column - 10) < 5))
    heights[230:330] += 6
    dem = write_raster("dem.tif", heights)
    bed = compute_raster("conditioned", dem, "--burn", write_lines("river.gpkg", [(10, 0), (10, 399)]))[:, 10]
    np.testing.assert_allclose(bed[100:230], ground[100:230, 10], atol=0.1)
    assert (np.diff(bed[60:]) <= 0).all()


def test_burned_network_does_not_depend_on_direction_order_splits_or_tiles():
    dem = write_raster("dem.tif", create_road_valley() + np.random.default_rng(3).normal(0, 0.03, ROW.shape))
    upper, tributary = [(30, 0), (31, 20)], [(55, 3), (31, 20)]
    lower = [(31, 20), (33, 35), (30, 69)]
    (breach,) = (
        breach
        for breach in compute_breaches(dem, "--burn", write_lines("a.gpkg", upper, tributary, lower))
        if breach["depth_m"] > 1
    )
    assert breach["area_m2"] > 30 * 61
    # The lower line is split on top of the road.
    lines = write_lines("b.gpkg", lower[:0:-1], tributary[::-1], lower[:2], upper[::-1])
    compute_breaches(dem, "--burn", lines, "--tile-rows", 16, directory="shuffled")
    assert_same_maps("shuffled", "map")


def test_surveyed_culverts_are_crossed(shared):
    directory = shared / "truth/sweden_culverts"
    culverts = read_features(directory / "culverts.gpkg")
    for options, source, max_distance in [
        ((), "automatic", 10),
        (("--burn", directory / "culverts.gpkg"), "burn", 0.5),
    ]:
        breaches = compute_breaches(directory / "dem.tif", *options)
        for culvert, min_area in zip(culverts, (150_000, 1000), strict=True):
            centre = culvert["geometry"].Centroid()
            nearby = [breach for breach in breaches if breach["geometry"].Distance(centre) < max_distance]
            assert max(breach["area_m2"] for breach in nearby if breach["source"] == source) > min_area


def test_lidar_stream_stays_in_its_open_bed(shared):
    dem = shared / "dems/slovenia_roads_raw_1m.tif"
    depth = read_raster(dem) - compute_raster("conditioned", dem)
    assert depth[850:950, 440:500].max() < 0.7
