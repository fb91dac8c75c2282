"""Compares the joint distribution of streamline density and length with the rasters that it summarises."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    create_rough_hills,
    read_features,
    read_raster,
    run_expecting_error,
    run_thalweg,
    write_raster,
)

FIELDS = {"down": ("specific-area", "mean-length"), "up": ("dispersal-area", "dispersal-length")}


@pytest.mark.sanitize
def test_bins_count_the_land_cells_channel_cells_and_heads_of_the_rasters():
    dem = write_raster("dem.tif", create_rough_hills(150, 120), cell=2)
    is_lake = np.zeros((150, 120), bool)
    is_lake[40:70, 30:80] = True
    write_raster("lake.tif", np.uint8(is_lake), cell=2)
    options = ("--channel-area=1000", "--water-bodies=lake.tif")
    products = ",".join(("streamline-distribution", "channel-flags", *FIELDS["down"], *FIELDS["up"]))
    run_thalweg("map", dem, "map", "--products", products, *options)
    rows = read_features("map/streamline-distribution.gpkg")
    flags = np.nan_to_num(read_raster("map/channel-flags.tif")).astype(int)

    for direction, names in FIELDS.items():
        density, length = (read_raster(f"map/{name}.tif") for name in names)
        is_counted = ~is_lake & (density > 0) & (length > 0)
        bins = [row for row in rows if row["direction"] == direction]
        assert sum(row["cells"] for row in bins) == is_counted.sum()
        assert sum(row["heads"] for row in bins) > 5
        for row in bins:
            assert row["max_length_m"] / row["min_length_m"] == pytest.approx(10**0.1)
            is_in_bin = is_counted & (row["min_density_m"] <= density) & (density < row["max_density_m"])
            bin_flags = flags[is_in_bin & (row["min_length_m"] <= length) & (length < row["max_length_m"])]
            assert row["cells"] == len(bin_flags) > 0
            assert row["channel_cells"] == np.count_nonzero(bin_flags & 1)
            assert row["heads"] == np.count_nonzero(bin_flags & 2)

    run_thalweg("streamline-distribution", dem, "tiled.gpkg", "--tile-rows=128", *options)
    assert read_features("tiled.gpkg") == rows


def test_traced_streamlines_are_no_longer_than_max_length(valley_dem):
    def get_longest_bin(*options):
        run_thalweg("streamline-distribution", valley_dem, "out.gpkg", "--overwrite", *options)
        return max(row["min_length_m"] for row in read_features("out.gpkg"))

    assert get_longest_bin("--method=trace", "--max-length=3") < 3 < get_longest_bin()


@pytest.mark.parametrize("name", ["out.fgb", "out.shp"])
def test_format_that_needs_geometry_is_refused(valley_dem, name):
    assert "has no geometry" in run_expecting_error("streamline-distribution", valley_dem, name)
    assert not list(Path().glob("out.*"))
