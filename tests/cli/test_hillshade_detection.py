"""A hillshade is refused as a DEM, and an 8-bit DEM is accepted however rough or directional it is."""

import numpy as np
import pytest
from helpers import create_valley, run_expecting_error, run_thalweg, write_raster
from osgeo import gdal


def create_fractal_surface(exponent, stretch=1.0, size=256):
    """Returns values from 0 to 1, with amplitudes that fall as the wavenumber to the power of `exponent`."""
    row, column = np.meshgrid(np.fft.fftfreq(size), np.fft.fftfreq(size))
    wavenumber = np.hypot(stretch * (row + column), row - column) + 0.03
    noise = np.random.default_rng(1).normal(size=(size, size))
    surface = np.fft.ifft2(np.fft.fft2(noise) * wavenumber**-exponent).real
    return (surface - surface.min()) / np.ptp(surface)


@pytest.mark.sanitize
@pytest.mark.parametrize(("azimuth", "altitude"), [(315, 45), (100, 35)])
def test_hillshade_of_a_smooth_dem_is_refused(azimuth, altitude):
    dem = write_raster("dem.tif", (300 * create_fractal_surface(3.5)).astype("f4"), cell=30)
    gdal.DEMProcessing(
        "image.tif", str(dem), "hillshade", azimuth=azimuth, altitude=altitude, computeEdges=True
    )
    assert "looks like a hillshade" in run_expecting_error("filled", "image.tif", "out.tif")


def test_small_hillshade_is_refused_by_its_border():
    dem = write_raster("dem.tif", (300 * create_fractal_surface(2, size=64)).astype("f4"), cell=90)
    gdal.DEMProcessing("image.tif", str(dem), "hillshade")
    assert "looks like a hillshade" in run_expecting_error("filled", "image.tif", "out.tif")


def test_greyscale_photograph_is_refused():
    write_raster("image.tif", (255 * create_fractal_surface(1)).astype("u1"), cell=0.5)
    assert "photograph" in run_expecting_error("filled", "image.tif", "out.tif")


@pytest.mark.parametrize(("exponent", "stretch"), [(1.5, 1), (3, 1), (2.5, 2), (3, 6)])
def test_byte_dem_is_accepted(exponent, stretch):
    write_raster("dem.tif", (100 + 155 * create_fractal_surface(exponent, stretch)).astype("u1"), cell=90)
    run_thalweg("filled", "dem.tif", "out.tif")


def test_byte_dem_of_a_straight_valley_is_accepted():
    write_raster("dem.tif", (100 + create_valley(201)).astype("u1"))
    run_thalweg("filled", "dem.tif", "out.tif")
