"""Compares swept and traced fields with those of slm, Colin Stark's streamline mapping program."""

import numpy as np
import pytest
from helpers import read_raster, run_thalweg
from osgeo import gdal
from scipy import ndimage, stats

METHODS = {
    "sweep": [],
    "trace": ["--method", "trace", "--jitter", 0.3, "--max-length", 1000],
}
PRODUCTS = {"down": ("specific-area", "mean-length"), "up": ("dispersal-area", "dispersal-length")}


def smooth_field(values):
    return ndimage.gaussian_filter(values, 1.5).ravel()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("site", ["guadalupe", "indiancreek"])
def test_density_and_mean_length_match_slm(shared, site, method):
    dem = shared / "slm" / f"{site}_dem.tif"
    cell_size = gdal.Open(str(dem)).GetGeoTransform()[1]
    run_thalweg(
        "map", dem, "map", "--products", ",".join(PRODUCTS["down"] + PRODUCTS["up"]), *METHODS[method]
    )
    for direction, products in PRODUCTS.items():
        density, length = (smooth_field(read_raster(f"map/{product}.tif")) for product in products)
        expected_counts, expected_length_sums = (
            read_raster(shared / "slm" / f"{site}_{direction}_raw_{name}.tif") for name in ("slc", "slt")
        )
        expected_length = smooth_field(expected_length_sums / expected_counts * cell_size)
        correlations = (
            stats.spearmanr(density, smooth_field(expected_counts))[0],
            stats.spearmanr(length, expected_length)[0],
        )
        ratio = np.median(length / expected_length)
        print(site, method, direction, "correlations", np.round(correlations, 3), "ratio", round(ratio, 3))
        assert min(correlations) >= 0.97
        assert ratio == pytest.approx(1, abs=0.05)
