"""Boundaries, initial water, buildings and hazard of storms."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    get_cell_centre,
    read_raster,
    read_report,
    run_expecting_error,
    run_thalweg,
    write_features,
    write_raster,
)

ROW, COLUMN = np.indices((12, 30))


def format_vertices(*vertices):
    """Formats positions in columns and rows, for a raster with cells of 1 m."""
    return ",".join(f"{WEST + x} {NORTH - y}" for x, y in vertices)


def create_line(*vertices):
    return f"LINESTRING ({format_vertices(*vertices)})"


def create_box(left, top, right, bottom):
    corners = (left, top), (right, top), (right, bottom), (left, bottom), (left, top)
    return f"POLYGON (({format_vertices(*corners)}))"


SURROUNDING_BOX = create_box(-50, -50, 200, 200)
WEST_LINE = create_line((0, 0), (0, 12))


def run_storm(heights, *options, products="water-final-depth"):
    """Returns the final depths and the report of a run whose balance closes."""
    dem = write_raster("dem.tif", np.float32(heights))
    run_thalweg("map", dem, "out", "--overwrite", "--products", products, *options)
    water = read_report("out")["water"]
    assert abs(water["balance_error"]) < 1e-6
    return read_raster("out/water-final-depth.tif"), water


@pytest.mark.sanitize
def test_frictionless_dam_break_matches_ritter_solution():
    x = np.indices((3, 200))[1] + 0.5 - 80
    depth, water = run_storm(
        np.zeros(x.shape),
        *("--initial-depth", write_raster("initial.tif", np.where(x < 0, 1, np.nan))),
        *("--boundary", write_features("walls.gpkg", [SURROUNDING_BOX], type=["wall"])),
        *("--manning", 0, "--duration", 12),
        products="water-final-depth,water-hazard",
    )
    celerity = 9.81**0.5
    expected = np.clip((2 * celerity - x / 12) / (3 * celerity), 0, 1) ** 2
    assert abs(depth - expected).mean() < 0.01
    assert (water["initial_m3"], water["outflow_m3"]) == (pytest.approx(240, rel=1e-3), 0)
    # Still water, and critical flow at the dam.
    hazard = read_raster("out/water-hazard.tif")[1]
    assert hazard[[0, 85]] == pytest.approx([0.5, 4 / 9 * (2 / 3 * celerity + 0.5)], rel=0.05)


@pytest.mark.parametrize("x", [-6, 0, 0.5, 1.3])
def test_line_along_the_edge_opens_only_that_edge(x):
    boundary = write_features(
        "b.gpkg", [create_line((x, 0), (x, 12)), SURROUNDING_BOX], type=["Open", "wall"]
    )
    depth, water = run_storm(0.05 * COLUMN, "--boundary", boundary, "--rain", 100, "--duration", 300)
    assert np.ptp(depth, axis=0).max() < 1e-6
    assert depth[0, 0] == pytest.approx((0.03 * 30 * 0.1 / 3600 / 0.05**0.5) ** 0.6, rel=0.05)
    assert water["outflow_m3"] > water["stored_m3"]


def test_line_outside_a_jagged_edge_selects_its_recesses():
    heights = np.where(COLUMN < 2 + ROW % 3, np.nan, -1)
    boundary = write_features("b.gpkg", [WEST_LINE], level=[0.0])
    dry = write_raster("dry.tif", np.zeros(ROW.shape))
    depth, _ = run_storm(heights, "--boundary", boundary, "--initial-depth", dry, "--duration", 0.01)
    np.testing.assert_array_equal(depth > 0.99, COLUMN == 2 + ROW % 3)


@pytest.mark.sanitize
def test_tide_follows_its_column_and_wets_only_connected_ground():
    heights = np.where(COLUMN == 20, 3, -4)
    geometries = [WEST_LINE, create_box(25, -1, 31, 13), SURROUNDING_BOX]
    boundary = write_features("b.gpkg", geometries[::2], name=["Harbour", ""], type=["level", "wall"])
    Path("tide.csv").write_text("time (min),pond (m),harbour (cm)\n1,-3.5,-300\n3,-3.5,-290\n")
    options = ["--boundary", boundary, "--boundary-level", "tide.csv"]

    depth, water = run_storm(heights, *options, "--duration", 61)
    np.testing.assert_allclose(depth, COLUMN < 20, atol=2e-3)
    assert water["initial_m3"] == pytest.approx(240, rel=1e-3)

    options[1] = write_features(
        "c.gpkg", geometries, name=["Harbour", "Pond", ""], type=["level", "level", "wall"]
    )
    depth, water = run_storm(heights, *options, "--duration", 120)
    np.testing.assert_allclose(depth, np.select([COLUMN < 20, COLUMN > 20], [1.05, 0.5]), atol=0.01)
    assert water["boundary_inflow_m3"] == pytest.approx(12, rel=0.15)


@pytest.mark.parametrize("end", [(10, 13), (24, 13), (16.3, 12)])
def test_wall_is_watertight(end):
    geometries = [create_line((10, 0), end), WEST_LINE, SURROUNDING_BOX]
    boundary = write_features("b.gpkg", geometries, type=["wall", "level", "wall"])
    depth, _ = run_storm(-0.01 * COLUMN, "--boundary", boundary, "--boundary-level", 1, "--duration", 20)
    assert depth[:, 5] == pytest.approx(1.05, abs=1e-3)
    assert np.isnan(depth).any(axis=1).all()
    assert np.nanmax(depth[:, 25:]) == 0


def test_open_line_inside_the_data_removes_water():
    boundary = write_features("b.gpkg", [create_line((10.5, 0), (10.5, 12))], type=["open"])
    Path("inflow.csv").write_text("x,y,discharge\n{},{},0.2\n".format(*get_cell_centre(2, 6)))
    heights = 0.1 * abs(ROW - 6) - 0.02 * COLUMN
    depth, water = run_storm(heights, "--boundary", boundary, "--inflow", "inflow.csv", "--duration", 100)
    assert depth[:, 12:].max() < 1e-3
    assert water["outflow_m3"] > 0.8 * water["inflow_m3"]


def test_buildings_are_nodata_and_hold_no_inflow():
    Path("inflow.csv").write_text("x,y,discharge\n{},{},0.5\n".format(*get_cell_centre(2, 6)))
    options = ["--inflow", "inflow.csv", "--duration", 100, "--buildings"]
    heights = 0.1 * abs(ROW - 6) - 0.02 * COLUMN
    depth, water = run_storm(heights, *options, write_features("houses.gpkg", [create_box(10, 4, 14, 9)]))
    np.testing.assert_array_equal(np.isnan(depth), (abs(ROW - 6) <= 2) & (abs(COLUMN - 11.5) < 2))
    assert depth[[3, 9], 12].min() > 0.05
    assert water["outflow_m3"] > 0

    houses = write_features("over_inflow.gpkg", [create_box(1, 4, 4, 9)])
    assert "in a building" in run_expecting_error("water-depth", "dem.tif", "out.tif", *options, houses)


@pytest.mark.parametrize(
    ("fields", "options", "expected_text"),
    [
        ({"name": ["sea"]}, [], '("sea") of b.gpkg has no type'),
        ({"type": ["weir"]}, [], '"weir"'),
        ({"type": ["level"]}, [], "--boundary-level"),
        ({"type": ["wall"]}, [], "no source of water"),
        ({"type": ["wall"]}, ["--boundary-level", 1], "applies to no feature"),
        ({"level": [-9999.0]}, [], "level of -9999 m"),
        ({"level": ["high"]}, [], '"high" for level'),
        ({"level": [1.0]}, ["--z-unit", "ft"], "level_ft"),
        ({"name": ["sea"]}, ["--boundary-level", "tide.csv"], "outside the run"),
    ],
)
def test_invalid_boundary_is_an_error(valley_dem, fields, options, expected_text):
    Path("tide.csv").write_text("time (h),level\n5,1\n6,2\n")
    options = ["--boundary", write_features("b.gpkg", [WEST_LINE], **fields), "--duration", 9, *options]
    assert expected_text in run_expecting_error("water-depth", valley_dem, "out.tif", *options)
    assert not Path("out.tif").exists()
