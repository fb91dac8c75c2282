"""Compares flow-length and outlet-distance with closed forms."""

import numpy as np
import pytest
from helpers import compute_raster, create_rough_hills, write_raster

PRODUCTS = ("flow-length", "outlet-distance")


@pytest.mark.parametrize(("degrees", "cell_height"), [(0, 1), (22.5, 1), (60, 2)])
def test_lengths_on_an_oblique_plane(degrees, cell_height):
    row, column = np.indices((300, 300))
    x, y = column + 0.5, (row + 0.5) * cell_height
    east, south = np.cos(np.radians(degrees)), max(np.sin(np.radians(degrees)), 1e-12)
    transform = (0, 1, 0, 0, 0, -cell_height)
    dem = write_raster("dem.tif", np.float32(-0.2 * (east * x + south * y)), transform=transform, crs=None)
    edge_distances = [(x / east, y / south), ((300 - x) / east, (300 * cell_height - y) / south)]
    for product, (to_side, to_end) in zip(PRODUCTS, edge_distances, strict=True):
        expected = np.minimum(to_side, to_end)
        errors = abs(compute_raster(product, dem) / expected - 1)
        assert errors[expected > 10].max() < 0.01


@pytest.mark.sanitize
def test_lengths_on_a_cone():
    row, column = np.indices((301, 301)) - 150
    radius = np.hypot(row, column)
    is_tested = (radius > 80) & (radius < 145)
    hill = write_raster("hill.tif", np.float32(-0.3 * radius))
    np.testing.assert_allclose(compute_raster("flow-length", hill)[is_tested], radius[is_tested], rtol=0.01)
    funnel = write_raster("funnel.tif", np.float32(0.3 * radius))
    distances = compute_raster("outlet-distance", funnel, "--keep-deeper-than=1")
    np.testing.assert_allclose(distances[is_tested], radius[is_tested], rtol=0.01)


@pytest.mark.parametrize("apex", [(0, 0), (0.5, 0.5), (0.5, 0), (0.3, 0.1)])
def test_flow_length_on_a_cone_starts_at_an_apex_anywhere_in_a_cell(apex):
    row, column = np.indices((81, 81)) - 40
    radius = np.hypot(row - apex[0], column - apex[1])
    lengths = compute_raster("flow-length", write_raster("hill.tif", np.float32(-0.3 * radius)))
    np.testing.assert_allclose(lengths[radius < 38], radius[radius < 38], atol=0.2)


@pytest.mark.parametrize("degrees", [10, 22.5, 40])
def test_an_oblique_channel_has_no_staircase_error(degrees):
    row, column = np.indices((260, 300))
    east, south = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    across = (row - 20.3) * east - column * south
    dem = write_raster("dem.tif", np.float32(0.4 * abs(across) - 0.05 * (column * east + row * south)))
    distances, lengths = compute_raster("outlet-distance", dem), compute_raster("flow-length", dem)
    upper_row, lower_row = compute_raster("area", dem)[:, [80, 260]].argmax(axis=0)
    assert distances[upper_row, 80] - distances[lower_row, 260] == pytest.approx(180 / east, rel=0.015)
    # The longest path starts in a western corner, and drifts 1 in 8 downstream on its way to the channel.
    along = column * east + row * south
    expected = (abs(across) * (np.hypot(1, 1 / 8) - 1 / 8) + along[lower_row, 260] - along)[[0, -1], 0].max()
    assert lengths[lower_row, 260] == pytest.approx(expected, rel=0.015)


def test_a_thread_along_a_ridge_does_not_set_the_length():
    row, column = np.indices((400, 61))
    dem = write_raster("roof.tif", np.float32(-0.05 * row - 0.5 * abs(column - 30)))
    # The crest's own path is over 300 m long there, and adds at most a few cells.
    assert compute_raster("flow-length", dem)[300:, 55] == pytest.approx(25, abs=5)


@pytest.mark.parametrize("product", PRODUCTS)
def test_tiles_give_the_same_bits_and_nodata_is_kept(product):
    heights = create_rough_hills(270, 150)
    dem = write_raster("dem.tif", heights)
    expected = compute_raster(product, dem)
    np.testing.assert_array_equal(np.isnan(expected), np.isnan(heights))
    np.testing.assert_array_equal(compute_raster(product, dem, "--tile-rows=16"), expected)
