"""generate_dem's landscapes have the properties that other tests take as true."""

import subprocess

import numpy as np
import pytest
from helpers import BUILD, compute_raster, read_raster
from landscapes import generate_landscape
from osgeo import gdal
from scipy import ndimage


def find_cells(landscape, x, y):
    west, cell_size, _, north, _, _ = gdal.Open(str(landscape.dem_path)).GetGeoTransform()
    last_row = len(read_raster(landscape.dem_path)) - 1
    return np.minimum((north - y) // cell_size, last_row).astype(int), ((x - west) // cell_size).astype(int)


@pytest.mark.parametrize(("concavity", "no_diffusion"), [(0.35, False), (0.6, False), (0.45, True)])
def test_channels_obey_the_slope_law_with_the_areas_of_the_dem(concavity, no_diffusion):
    landscape = generate_landscape(size=200, cell=5, concavity=concavity, no_diffusion=no_diffusion, noise=0)
    upper = landscape.channels[landscape.channels["downstream"] >= 0]
    lower = landscape.channels[upper["downstream"]]
    lengths = np.hypot(upper["x"] - lower["x"], upper["y"] - lower["y"])
    slopes = (upper["elevation"] - lower["elevation"]) / lengths
    assert slopes * upper["area"] ** concavity == pytest.approx(landscape.steepness, rel=0.01)
    cells = find_cells(landscape, upper["x"], upper["y"])
    assert np.median(np.abs(read_raster(landscape.dem_path)[cells] - upper["elevation"]) / slopes) < 2.5
    areas = ndimage.maximum_filter(compute_raster("area", landscape.dem_path), 3)[cells]
    assert np.median(np.abs(areas / upper["area"] - 1)) < 0.05


@pytest.mark.sanitize
def test_hillslopes_have_the_requested_laplacian():
    landscape = generate_landscape(size=128, cell=4, curvature=0.01, noise=0)
    heights = read_raster(landscape.dem_path).astype(float)
    is_hillslope = np.ones(heights.shape, bool)
    is_hillslope[find_cells(landscape, landscape.channels["x"], landscape.channels["y"])] = False
    is_hillslope = ndimage.binary_erosion(is_hillslope, iterations=5)
    assert is_hillslope.mean() > 0.3
    assert -ndimage.laplace(heights)[is_hillslope] / 4**2 == pytest.approx(0.01, rel=0.03)


def test_steepness_changes_at_the_knickpoints():
    landscape = generate_landscape(
        size=128, cell=5, steepness=6, knickpoint_height=10, upstream_steepness=2, noise=0
    )
    chi = landscape.channels["chi"]
    assert landscape.channels["elevation"] - 200 == pytest.approx(
        np.minimum(6 * chi, 10 + 2 * (chi - 10 / 6)), abs=1e-5
    )
    assert len(landscape.knickpoints) >= 3
    cells = find_cells(landscape, *landscape.knickpoints.T)
    assert read_raster(landscape.dem_path)[cells] == pytest.approx(210, abs=0.5)


def test_the_seed_determines_the_landscape():
    first, repeated, other = (
        read_raster(generate_landscape(size=64, cell=5, seed=seed).dem_path) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, repeated)
    assert np.abs(first - other).max() > 1


def test_valleys_that_the_cells_cannot_resolve_are_refused():
    result = subprocess.run([BUILD / "bin" / "generate_dem", "dem.tif", "--cell=30"], capture_output=True)
    assert result.returncode == 1
    assert b"--valley-spacing" in result.stderr
