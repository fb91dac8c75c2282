"""Lakes and the sea at the start of a storm."""

from pathlib import Path

import numpy as np
import pytest
from helpers import NORTH, WEST, read_raster, read_report, run_thalweg, write_raster

ROW, COLUMN = np.indices((50, 41))
RADIUS = np.hypot(ROW - 18, COLUMN - 20)
IS_LAKE = RADIUS < 9


def run_storm(heights, *options, discharge=0, duration=60):
    """Runs on cells of 5 m with an inflow north of the lake. Returns the final depths and the report."""
    Path("inflow.csv").write_text(f"x,y,discharge\n{WEST + 102.5},{NORTH - 32.5},{discharge}\n")
    dem = write_raster("dem.tif", np.float32(heights), cell=5)
    options = ["--inflow", "inflow.csv", "--duration", duration, *options]
    run_thalweg("map", dem, "out", "--overwrite", "--products", "water-final-depth", *options)
    water = read_report("out")["water"]
    assert abs(water["balance_error"]) < 1e-6
    return read_raster("out/water-final-depth.tif"), water


def create_lake(floor, sill):
    """Returns a lake in a bowl, with an outlet to the south whose highest point is `sill`."""
    bowl = np.where(IS_LAKE, floor, 101 + 0.5 * (RADIUS - 9))
    outlet = sill - 0.01 * np.clip(ROW - 37, 0, None) + abs(COLUMN - 20)
    return np.where((ROW > 18) & ~IS_LAKE, np.minimum(bowl, outlet), bowl)


@pytest.mark.parametrize(("sill", "expected_depth"), [(99.9, 0), (100.4, 0.4), (103, 0)])
def test_flattened_lake_starts_at_a_low_sill(sill, expected_depth):
    heights = create_lake(100, sill)
    heights[(ROW > 26) & (ROW < 38)] = np.maximum(heights[(ROW > 26) & (ROW < 38)], sill)
    depth, water = run_storm(heights, "--bank-width", 0)
    np.testing.assert_allclose(depth, expected_depth * IS_LAKE, atol=1e-4)
    assert water["outflow_m3"] == 0


@pytest.mark.sanitize
def test_lake_with_a_bed_starts_full_and_at_rest():
    heights = create_lake(96 + 0.05 * RADIUS**2, 100.3)
    lake = write_raster("lake.tif", np.uint8(IS_LAKE), cell=5)
    depth, water = run_storm(heights, "--bank-width", 0, "--water-bodies", lake)
    np.testing.assert_allclose(depth, np.where(IS_LAKE, 100.3 - heights, 0), atol=1e-4)
    assert (water["filled_lake_count"], water["outflow_m3"]) == (1, 0)

    dry = write_raster("dry.tif", np.zeros(ROW.shape), cell=5)
    assert run_storm(heights, "--water-bodies", lake, "--initial-depth", dry)[0].max() == 0


@pytest.mark.parametrize("has_bed", [False, True])
def test_sea_holds_its_level_and_takes_the_river(has_bed):
    land = 0.1 * (25 - ROW) + 0.1 * abs(COLUMN - 20)
    heights = land if has_bed else np.maximum(land, 0)
    depth, water = run_storm(heights, *(["--sea-level", 0] if has_bed else []), discharge=2, duration=600)
    np.testing.assert_allclose(depth[land < 0], -heights[land < 0], atol=1e-4)
    assert water["held_sea_count"] == 1
    assert water["outflow_m3"] > 0.8 * water["inflow_m3"]


def test_rain_stays_on_a_level_plain():
    depth, _ = run_storm(np.zeros(ROW.shape), "--rain", 60)
    assert depth[25, 20] == pytest.approx(1e-3, rel=1e-3)
