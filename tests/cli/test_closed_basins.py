"""Depressions that runoff could not fill stay closed, and artefacts overflow."""

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    compute_raster,
    read_raster,
    read_report,
    run_thalweg,
    write_features,
    write_raster,
)
from numpy.testing import assert_array_equal


def compute_map(heights, *options, cell=100):
    """Returns the report's drainage section, the area in cells, and the standard error text."""
    dem = write_raster("dem.tif", np.float32(heights), cell=cell)
    result = run_thalweg("map", dem, "map", "--products", "area", "--overwrite", *options)
    return read_report("map")["drainage"], read_raster("map/area.tif") / cell**2, result.stderr


def create_valley_with_bowl(depth, radius=12):
    row, column = np.indices((81, 41))
    bowl = depth * np.maximum(0, 1 - np.hypot(row - 30, column - 20) / radius)
    return 100 - 0.01 * row + 0.02 * abs(column - 20) - bowl


@pytest.mark.sanitize
def test_a_deep_basin_is_closed_and_reported():
    heights = create_valley_with_bowl(40)
    drainage, area, notices = compute_map(heights)
    assert (drainage["closed_basins"], drainage["kept_depressions"]) == (1, 1)
    # The reported area follows single flow directions, whose divides differ a little on a plane.
    assert drainage["closed_area_m2"] / 100**2 == pytest.approx(area[30, 20], rel=0.1)
    assert area[-1, 20] < 0.6 * heights.size
    assert "1 closed basin that" in notices
    assert "--closed-basin-runoff 0" in notices
    assert compute_raster("filled", "dem.tif")[30, 20] > 99


@pytest.mark.parametrize(
    ("options", "expected_count"),
    [
        (("--closed-basin-runoff", 0), 0),
        (("--closed-basin-runoff", 20), 0),
        (("--keep-deeper-than", 100), 0),
        (("--keep-deeper-than", 100, "--closed-basin-runoff", 1), 1),
    ],
)
def test_options_replace_the_default_rule(options, expected_count):
    assert compute_map(create_valley_with_bowl(40), *options)[0]["kept_depressions"] == expected_count


def test_a_paraboloid_closes_at_its_volume_over_its_catchment():
    row, column = np.indices((121, 121))
    radius = np.hypot(row - 60, column - 60) / 50
    heights = 100 + np.where(radius < 1, 10 * radius**2, 10 - 0.01 * (radius - 1))
    catchment_area = compute_map(heights)[0]["closed_area_m2"]
    assert catchment_area == pytest.approx(np.pi * 5000**2, rel=0.05)
    runoff = np.pi * 5000**2 * 10 / 2 / catchment_area
    for factor, expected_count in [(0.99, 1), (1.01, 0)]:
        assert (
            compute_map(heights, "--closed-basin-runoff", factor * runoff)[0]["closed_basins"]
            == expected_count
        )


@pytest.mark.parametrize(("runoff", "expected_sinks"), [(1, [20, 60]), (4, [60]), (7.5, [60]), (20, [])])
def test_nested_basins_fill_spill_and_merge(runoff, expected_sinks):
    """Two basins in a trough hold about 3 and 7.5 m below their sill, and 15 m together below the rim."""
    row, column = np.indices((9, 81))
    profile = np.interp(column, [0, 1, 20, 40, 60, 79, 80], [110, 100, 94, 100, 85, 100, 110])
    heights = np.where(row % 8 == 0, 110, profile + 0.01 * abs(row - 4))
    drainage, area, _ = compute_map(heights, "--closed-basin-runoff", runoff)
    assert drainage["closed_basins"] == len(expected_sinks)
    for sink_column in expected_sinks:
        assert area[4, sink_column] > 0.9 * 7 * 79 / len(expected_sinks)


def test_overflow_from_upstream_fills_a_basin():
    """The lower bowl holds the runoff of its own catchment, but not that of the upper bowl's too."""
    row, column = np.indices((200, 41))
    valley = 100 - 0.01 * row + 0.02 * abs(column - 20)

    def create_bowl(centre_row, depth):
        return depth * np.maximum(0, 1 - np.hypot(row - centre_row, column - 20) / 12)

    assert compute_map(valley - create_bowl(140, 10) - create_bowl(170, 25))[0]["closed_basins"] == 0
    assert compute_map(valley - create_bowl(140, 80) - create_bowl(170, 25))[0]["closed_basins"] == 2


@pytest.mark.parametrize(("lake_depth", "expected_count"), [(15, 0), (150, 1)])
def test_a_lake_needs_more_volume_to_close(lake_depth, expected_count):
    heights = np.maximum(create_valley_with_bowl(2 * lake_depth), 100 - lake_depth)
    assert compute_map(heights)[0]["closed_basins"] == expected_count


@pytest.mark.parametrize(("side", "cell"), [(1, 100), (12, 1)], ids=["spike", "courtyard"])
def test_artefacts_overflow(side, cell):
    heights = create_valley_with_bowl(0)
    heights[3 : 3 + side, 3 : 3 + side] = 60
    assert compute_map(heights, "--bank-width", 0, cell=cell)[0]["closed_basins"] == 0


def test_a_pond_behind_a_road_is_cut_and_not_closed():
    row, column = np.indices((80, 41))
    heights = 100 - 0.1 * row + 0.3 * abs(column - 20)
    heights[(abs(row - 60) <= 1) | (row < 60) & (column % 40 == 0) | (row == 0)] = 106
    assert compute_map(heights, "--bank-width", 0, cell=3)[0]["closed_basins"] == 1
    assert compute_map(heights, cell=3)[0]["closed_basins"] == 0


@pytest.mark.parametrize(("end_row", "expected_count"), [(30, 1), (80, 0)])
def test_a_basin_overflows_if_a_burned_line_runs_through_it(end_row, expected_count):
    line = f"LINESTRING({WEST + 2050} {NORTH - 50},{WEST + 2050} {NORTH - 100 * end_row - 50})"
    write_features("stream.gpkg", [line])
    drainage = compute_map(create_valley_with_bowl(40), "--burn", "stream.gpkg")[0]
    assert drainage["closed_basins"] == expected_count


def test_closed_basins_do_not_depend_on_tiles_or_orientation():
    noise = np.random.default_rng(1).random((38, 12))
    heights = 100 + 30 * np.kron(noise, np.ones((8, 8))) + np.random.default_rng(2).random((304, 96))
    expected_drainage, expected_area, _ = compute_map(heights)
    assert expected_drainage["closed_basins"] > 10
    drainage, area, _ = compute_map(heights, "--tile-rows", 128)
    assert drainage == expected_drainage
    assert_array_equal(area, expected_area)
    assert compute_map(heights.T)[0]["closed_basins"] == expected_drainage["closed_basins"]
