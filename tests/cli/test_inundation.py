"""Inundation from HAND, and the rating curves behind it."""

import numpy as np
import pytest
from helpers import (
    compute_raster,
    create_rough_hills,
    read_features,
    read_raster,
    read_report,
    run_expecting_error,
    run_thalweg,
    write_raster,
)
from numpy.testing import assert_allclose

SIDE_SLOPE, BED_SLOPE, MANNING = 0.1, 0.004, 0.04
AXIS_COLUMN = 40
CHANNEL_OPTIONS = ("--channel-area", 200, "--manning", MANNING)


def create_v_channel(bed_slope=BED_SLOPE):
    row, column = np.indices((300, 2 * AXIS_COLUMN + 1))
    return 20 + SIDE_SLOPE * abs(column - AXIS_COLUMN) - bed_slope * row


def compute_normal_depth(discharge, bed_slope=BED_SLOPE, side_slope=SIDE_SLOPE):
    """Solves Manning's equation for the triangular section."""
    radius_per_depth = 0.5 / np.hypot(1, side_slope)
    return (discharge * MANNING * side_slope / (radius_per_depth ** (2 / 3) * bed_slope**0.5)) ** (3 / 8)


def test_depth_at_a_stage_is_the_stage_less_hand():
    dem = write_raster("dem.tif", create_rough_hills(150, 120))
    run_thalweg("map", dem, "map", "--products", "hand,inundation", "--stage", 1.5, "--channel-area", 500)
    hand = read_raster("map/hand.tif")
    assert (hand < 1.5).any()
    assert_allclose(read_raster("map/inundation.tif"), np.maximum(1.5 - hand, 0), atol=1e-6)


@pytest.mark.sanitize
@pytest.mark.parametrize(("discharge", "options"), [(5, ()), (90, ()), (30, ("--segment-length", 2))])
def test_depth_in_a_v_channel_is_normal_depth(discharge, options):
    dem = write_raster("channel.tif", create_v_channel())
    options = ("--discharge", discharge, "--discharge-exponent", 0, *CHANNEL_OPTIONS, *options)
    depth = compute_raster("inundation", dem, *options)
    assert_allclose(depth[40:-40, AXIS_COLUMN], compute_normal_depth(discharge), rtol=0.02)


@pytest.mark.parametrize(
    ("angle", "side_slope", "bed_slope", "discharge"),
    [
        (20, 0.1, 0.004, 30),
        (45, 0.1, 0.004, 30),
        (0, 0.1, 0.004, 0.25),
        (20, 0.1, 0.004, 0.25),
        (20, 0.5, 0.01, 100),
        (33, 1, 0.02, 70),
        (20, 0.1, 0.05, 30),
        (110, 0.1, 0.08, 45),
    ],
)
def test_water_is_level_at_normal_depth_across_any_v_channel(angle, side_slope, bed_slope, discharge):
    row, column = np.indices((201, 201)) - 100
    sine, cosine = np.sin(np.radians(angle)), np.cos(np.radians(angle))
    offset, distance = abs(column * cosine - row * sine), column * sine + row * cosine
    dem = write_raster("channel.tif", 50 + side_slope * offset - bed_slope * distance)
    options = ("--discharge", discharge, "--discharge-exponent", 0, "--manning", MANNING)
    level = compute_raster("inundation", dem, *options, "--channel-area", 1500) + side_slope * offset
    expected = compute_normal_depth(discharge, bed_slope, side_slope)
    is_wet = (side_slope * offset < expected) & (abs(distance) < 50)
    assert np.median(level[is_wet & (offset < 0.5)]) == pytest.approx(expected, rel=0.02)
    assert np.median(level[is_wet]) == pytest.approx(expected, rel=0.02)


def test_depth_at_a_discharge_reaches_the_floor_of_a_flooded_pit():
    heights = create_v_channel()
    heights[150, AXIS_COLUMN + 5] -= 2
    options = ("--discharge", 30, "--discharge-exponent", 0, *CHANNEL_OPTIONS)
    depth = compute_raster("inundation", write_raster("channel.tif", heights), *options)
    assert depth[150, AXIS_COLUMN + 5] == pytest.approx(depth[150, AXIS_COLUMN - 5] + 2, abs=0.02)


def test_tiles_give_the_same_depths_at_a_discharge():
    dem = write_raster("dem.tif", create_rough_hills(150, 120))
    options = ("--discharge", 20, "--channel-area", 500)
    expected = compute_raster("inundation", dem, *options)
    assert (expected > 0).any()
    np.testing.assert_array_equal(compute_raster("inundation", dem, *options, "--tile-rows=16"), expected)


def test_discharge_scales_with_a_power_of_area():
    dem = write_raster("channel.tif", create_v_channel())
    options = ("--discharge", 90, "--segment-length", 10, *CHANNEL_OPTIONS)
    run_thalweg("map", dem, "map", "--products", "inundation", *options)
    area = read_report("map")["inundation"]["reference_area_m2"]
    assert area == pytest.approx(300 * 81, rel=0.01)
    rows = np.arange(100, 260)
    expected = compute_normal_depth(90 * ((rows + 5) / 300) ** 0.75)
    assert_allclose(read_raster("map/inundation.tif")[rows, AXIS_COLUMN], expected, rtol=0.025)
    depth = compute_raster("inundation", dem, *options, "--discharge-area", 16 * area)
    assert_allclose(depth[rows, AXIS_COLUMN], expected / 8 ** (3 / 8), rtol=0.03)


@pytest.mark.sanitize
def test_rating_curve_of_a_v_channel_has_its_geometry():
    dem = write_raster("channel.tif", create_v_channel())
    write_raster("manning.tif", np.full((300, 81), MANNING))
    options = ("--channel-area", 200, "--manning", "manning.tif", "--max-stage", 3)
    run_thalweg("rating-curves", dem, "curves.gpkg", *options)
    rows = [row for row in read_features("curves.gpkg") if row["stage_m"] >= 1]
    assert [row["stage_m"] for row in rows] == [1, 1.25, 1.6, 2, 2.5, 3.2]
    for row in rows:
        assert row["reach_id"] == 1
        assert row["slope"] == pytest.approx(BED_SLOPE, rel=0.01)
        assert row["flow_area_m2"] == pytest.approx(row["stage_m"] ** 2 / SIDE_SLOPE, rel=0.02)
        assert row["top_width_m"] == pytest.approx(2 * row["stage_m"] / SIDE_SLOPE, rel=0.02)
        assert compute_normal_depth(row["discharge_m3_s"]) == pytest.approx(row["stage_m"], rel=0.02)


def test_a_level_reach_takes_the_minimum_slope():
    heights = create_v_channel(bed_slope=1e-5)
    options = ("--discharge", 20, "--discharge-exponent", 0, "--water-bodies", "none", *CHANNEL_OPTIONS)
    depth = compute_raster("inundation", write_raster("channel.tif", heights), *options)
    assert depth[150, AXIS_COLUMN] == pytest.approx(compute_normal_depth(20, 0.001), rel=0.02)


def test_a_lake_rises_to_the_stage_of_its_outlet_if_the_flood_can_fill_it():
    heights = create_v_channel(bed_slope=0.04)
    row, column = np.indices(heights.shape)
    is_lake = np.hypot(row - 100, column - AXIS_COLUMN) <= 25
    heights[is_lake] = heights[125, AXIS_COLUMN]
    dem = write_raster("lake.tif", heights, cell=10)
    options = ("--discharge-exponent", 0, "--channel-area", 100_000)
    lake_centre = np.s_[85:115, 25:55]
    depth = compute_raster("inundation", dem, "--discharge", 1000, *options)
    assert 1 < depth[135, AXIS_COLUMN] < 6
    assert_allclose(depth[lake_centre], depth[135, AXIS_COLUMN])

    depth = compute_raster("inundation", dem, "--discharge", 5, *options)
    duration = 2 * np.sqrt(125 * 81 * 100)
    assert_allclose(depth[lake_centre], 5 * duration / (100 * is_lake.sum()), rtol=0.1)
    assert depth[135, AXIS_COLUMN] > 2 * depth[100, AXIS_COLUMN]


def test_stage_and_discharge_together_are_an_error(valley_dem):
    message = run_expecting_error("inundation", valley_dem, "out.tif", "--stage", 2, "--discharge", 5)
    assert "--stage and --discharge" in message
