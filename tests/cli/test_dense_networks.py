"""A network that covers most cells is the same in memory and in tiles."""

import numpy as np
from helpers import compute_raster, write_raster
from numpy.testing import assert_array_equal


def test_dense_network_is_the_same_when_its_nodes_exceed_the_memory_budget():
    # On a noisy slope, flow splits and rejoins everywhere, and leaves the raster along two sides.
    row, column = np.indices((700, 600))
    heights = 0.15 * row + 0.1 * column + np.random.default_rng(1).normal(0, 0.05, row.shape)
    dem = write_raster("dem.tif", np.float32(heights))
    expected = compute_raster("channels", dem, "--channel-area=5")
    assert np.mean(expected > 0) > 0.1
    tiled = compute_raster("channels", dem, "--channel-area=5", "--memory=190M", "--tile-rows=256")
    assert_array_equal(tiled, expected)
