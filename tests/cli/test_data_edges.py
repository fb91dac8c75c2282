"""Where rivers leave the data: gaps between tiles, masks that touch a river, and ordinary clips."""

import numpy as np
import pytest
from helpers import compute_raster, create_valley, write_raster
from numpy.testing import assert_allclose, assert_array_equal


def compute_area(heights, *options):
    return compute_raster("area", write_raster("dem.tif", np.float32(heights)), *options)


@pytest.mark.sanitize
@pytest.mark.parametrize("width", [1, 5])
def test_flow_crosses_gaps_between_four_tiles(width):
    heights = create_valley(61)
    heights[30 : 30 + width] = heights[:, 12 : 12 + width] = np.nan
    area = compute_area(heights)
    assert_array_equal(np.isnan(area), np.isnan(heights))
    assert area[-1, 30] > 0.95 * np.isfinite(heights).sum()
    assert_allclose(compute_area(heights.T).T, area, rtol=1e-3)
    assert compute_area(heights, "--holes", "sink")[-1, 30] < 0.5 * heights.size


def test_a_narrow_strait_is_not_bridged():
    row, column = np.indices((60, 41))
    heights = np.where(abs(column - 20) <= 1, np.nan, 5 + 0.2 * abs(column - 20) - 0.01 * row)
    assert np.nanmax(compute_area(heights)) < 41


def test_filled_drains_into_a_gap():
    heights = create_valley(21)
    heights[10] = np.nan
    heights[9, 10] -= 5
    assert_array_equal(compute_raster("filled", write_raster("dem.tif", heights)), heights)


@pytest.mark.parametrize("slope", [0.01, 0], ids=["sloping", "flat"])
def test_a_river_passes_a_mask_that_removes_one_bank(slope):
    row, column = np.indices((100, 41))
    heights = (
        50
        + 0.3 * abs(column - 20)
        - 0.01 * np.where((row < 20) | (row > 80), row, 50 + (row - 50) * 100 * slope)
    )
    heights[45:55, :20] = np.nan
    assert compute_area(heights)[-1, 20] > 0.9 * np.isfinite(heights).sum()


def create_river_corridor():
    """Returns a winding bed with a weir, masked along its banks and into the pool above the weir."""
    row, column = np.indices((300, 90))
    offset = column - 45 - 30 * np.sin(row / 25)
    heights = 100 - 0.02 * row + 0.03 * offset**2 + np.where(abs(row - 170) < 25, 1.5, 0)
    return np.where((abs(offset) > 10) | ((abs(row - 135) < 6) & (offset < -1)), np.nan, heights)


@pytest.mark.parametrize("options", [(), ("--tile-rows", 128)])
def test_a_masked_river_has_one_outlet(options):
    heights = create_river_corridor()
    assert np.nanmax(compute_area(heights, *options)[-1]) > 0.99 * np.isfinite(heights).sum()


def test_a_masked_river_is_the_same_when_rotated():
    heights = create_river_corridor()
    assert_allclose(np.rot90(compute_area(np.rot90(heights)), -1), compute_area(heights), rtol=1e-3)


def test_flow_does_not_run_along_an_oblique_clip():
    """No streamline is longer than the disc's diameter."""
    row, column = np.indices((101, 101))
    heights = np.where(np.hypot(row - 50, column - 50) < 48, 100 + 0.4 * row + 0.15 * column, np.nan)
    assert np.nanmax(compute_area(heights)) < 2 * 96
