"""Slope, curvature, and the indices that use them."""

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    assert_same_maps,
    compute_raster,
    create_rough_hills,
    read_raster,
    run_expecting_error,
    run_thalweg,
    write_raster,
)
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal
from scipy import sparse

SQUARE_GRID = (WEST, 2, 0, NORTH, 0, -2)
SKEWED_GRID = (WEST, 1.6, 1.8, NORTH, 1.2, -2.4)


def get_ground_coordinates(shape, transform):
    """Returns metres east and north of the grid's centre."""
    row, column = np.indices(shape) - (np.array(shape)[:, None, None] - 1) / 2
    _, a, b, _, c, d = transform
    return a * column + b * row, c * column + d * row


def add_nodata(heights):
    """Returns `heights` with a hole, a missing cell and a diagonal edge."""
    row, column = np.indices(heights.shape)
    is_nodata = (np.hypot(row - 12, column - 30) < 4) | (row + column < 9) | ((row == 30) & (column == 10))
    return np.where(is_nodata, np.nan, heights)


@pytest.mark.sanitize
@pytest.mark.parametrize("transform", [SQUARE_GRID, SKEWED_GRID])
@pytest.mark.parametrize("smoothing", [0, 7])
def test_slope_and_curvature_of_a_paraboloid_are_exact_beside_nodata(transform, smoothing):
    x, y = get_ground_coordinates((40, 46), transform)
    coefficient = 0.01
    heights = add_nodata(50 - coefficient * (x**2 + y**2) / 2)
    dem = write_raster("dome.tif", heights, transform=transform)
    radius = np.where(np.isnan(heights), np.nan, np.hypot(x, y))
    secant = np.hypot(1, coefficient * radius)
    options = ("--smoothing", smoothing)
    assert_allclose(compute_raster("slope", dem, *options), coefficient * radius, atol=2e-4)
    expected_curvatures = {
        "profile": coefficient / secant**3,
        "plan": 1 / radius,
        "mean": coefficient * (1 / secant + 1 / secant**3) / 2,
    }
    for name, expected in expected_curvatures.items():
        actual = compute_raster("curvature", dem, "--curvature-type", name, *options)
        assert_allclose(actual, expected, rtol=5e-3, err_msg=name)


def test_slope_is_in_ground_metres_on_a_geographic_grid():
    row, column = np.indices((20, 20))
    # Metres in an arcsecond of longitude and of latitude at 60 N, on WGS 84.
    heights = 0.3 * 15.500 * column + 0.4 * 30.948 * row
    transform = (10, 1 / 3600, 0, 60 + 10 / 3600, 0, -1 / 3600)
    dem = write_raster("plane.tif", heights, crs="EPSG:4326", transform=transform)
    for unit, expected in {"ratio": 0.5, "percent": 50, "degree": np.degrees(np.arctan(0.5))}.items():
        assert_allclose(compute_raster("slope", dem, "--slope-unit", unit), expected, rtol=1e-3)
    assert gdal.Info("slope.tif", format="json")["bands"][0]["unit"] == "degree"


def test_default_slope_is_horns():
    dem = write_raster("dem.tif", create_rough_hills(40, 50))
    gdal.DEMProcessing("horn.tif", str(dem), "slope", slopeFormat="percent")
    assert_allclose(
        100 * compute_raster("slope", dem)[1:-1, 1:-1], read_raster("horn.tif")[1:-1, 1:-1], atol=0.01
    )


def test_smoothing_is_a_gaussian_in_metres():
    x, y = get_ground_coordinates((70, 90), (WEST, 1, 0, NORTH, 0, -2))
    wavenumber, smoothing = 2 * np.pi / 30, 4
    waves = 0.05 * np.cos(wavenumber * (0.6 * x + 0.8 * y))
    dem = write_raster("waves.tif", waves, transform=(WEST, 1, 0, NORTH, 0, -2))
    expected = waves * wavenumber**2 / 2 * np.exp(-((wavenumber * smoothing) ** 2) / 2)
    actual = compute_raster("curvature", dem, "--smoothing", smoothing)
    assert_allclose(actual[16:-16, 32:-32], expected[16:-16, 32:-32], atol=0.01 * expected.max())


def test_excessive_smoothing_is_an_error(valley_dem):
    message = run_expecting_error("curvature", valley_dem, "out.tif", "--smoothing", 1e6)
    assert "the maximum is 100 cells" in message


@pytest.mark.sanitize
def test_ls_factor_of_a_plane_follows_moore_and_burch():
    _, column = np.indices((12, 60))
    dem = write_raster("plane.tif", 100 - 0.2 * column)
    expected = ((column + 0.5) / 22.13) ** 0.4 * (np.sin(np.arctan(0.2)) / 0.0896) ** 1.3
    assert_allclose(compute_raster("ls-factor", dem), expected, rtol=1e-3)


@pytest.mark.sanitize
def test_depth_to_water_in_a_v_valley_is_the_height_above_its_axis():
    row, column = np.indices((80, 41))
    offset = abs(column - 20)
    dem = write_raster("valley.tif", 10 + 0.2 * offset - 0.002 * row)
    depth = compute_raster("depth-to-water", dem, "--channel-area", 100)
    # The slope across the axis is 0, so the first step counts half.
    assert_allclose(depth[10:], 0.2 * np.maximum(offset - 0.5, 0)[10:], atol=0.003)


# In the second case most of the 42 blocks hold no channel, so some wait for those with lower depths.
@pytest.mark.parametrize(("shape", "channel_area"), [((270, 140), 9000), ((780, 650), 60000)])
def test_depth_to_water_equals_a_single_least_cost_search(shape, channel_area):
    heights = np.nan_to_num(create_rough_hills(*shape), nan=100)
    dem = write_raster("dem.tif", heights)
    products = "slope,channels,depth-to-water"
    run_thalweg(
        "map", dem, "map", "--products", products, "--channel-area", channel_area, "--water-bodies", "none"
    )
    slope, channels, actual = (read_raster(f"map/{name}.tif").ravel() for name in products.split(","))
    index = np.arange(heights.size).reshape(heights.shape)
    pairs = [
        (index[:, :-1], index[:, 1:], 1),
        (index[:-1], index[1:], 1),
        (index[:-1, :-1], index[1:, 1:], 2**0.5),
        (index[:-1, 1:], index[1:, :-1], 2**0.5),
    ]
    first, second = (np.concatenate([pair[i].ravel() for pair in pairs]) for i in (0, 1))
    distance = np.concatenate([np.full(pair[0].size, pair[2]) for pair in pairs])
    costs = sparse.csr_matrix(
        ((slope[first] + slope[second]) / 2 * distance + 1e-12, (first, second)), shape=(heights.size,) * 2
    )
    expected = sparse.csgraph.dijkstra(costs, directed=False, indices=np.flatnonzero(channels), min_only=True)
    assert_allclose(actual, expected, rtol=1e-4, atol=1e-6)


def test_depth_to_water_starts_at_a_lake_and_at_the_sea():
    row, _ = np.indices((60, 40))
    heights = 0.1 * np.maximum(30 - row, 0)
    options = ("--channel-area", 1e6, "--sea-level", 0)
    depth = compute_raster("depth-to-water", write_raster("coast.tif", heights), *options)
    assert_allclose(depth[:30], heights[:30], atol=0.03)
    assert np.isnan(depth[30:]).all()

    row, column = np.indices((81, 81))
    heights = 100 + 0.1 * np.maximum(np.maximum(abs(row - 40), abs(column - 40)) - 25, 0)
    depth = compute_raster(
        "depth-to-water", write_raster("lake.tif", heights, cell=10), "--channel-area", 1e9
    )
    assert_allclose(depth[40], heights[40] - 100, atol=0.06)


def test_smoothed_wetness_of_a_furrowed_field_is_that_of_its_plane():
    row, column = np.indices((80, 120))
    dem = write_raster("field.tif", 20 - 0.01 * column + 0.1 * np.cos(row * np.pi / 2))
    interior = np.s_[20:-20, 30:-20]
    expected = np.log((column + 0.5) / 0.01)[interior]
    assert abs(compute_raster("wetness", dem)[interior] - expected).mean() > 1
    assert_allclose(compute_raster("wetness", dem, "--smoothing", 4)[interior], expected, atol=0.3)


def test_tiles_and_transposition_change_nothing():
    heights = create_rough_hills(300, 130)
    dem = write_raster("dem.tif", heights)
    products = "slope,curvature,ls-factor,depth-to-water,wetness,inundation,rating-curves"
    options = ("--products", products, "--smoothing", 3, "--discharge", 2)
    run_thalweg("map", dem, "untiled", *options)
    run_thalweg("map", dem, "tiled", *options, "--tile-rows", 128)
    assert_same_maps("tiled", "untiled")
    curvature = read_raster("untiled/curvature.tif")
    assert_array_equal(np.isnan(curvature), np.isnan(heights))
    transposed = compute_raster("curvature", write_raster("transposed.tif", heights.T), "--smoothing", 3)
    assert_allclose(transposed.T, curvature, atol=1e-6)
