"""Compares hillslopes with closed forms and a published survey, and tests watersheds of pour points."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    compute_raster,
    create_spatial_reference,
    create_valley,
    get_cell_centre,
    read_features,
    read_raster,
    run_expecting_error,
    run_thalweg,
    write_features,
    write_raster,
)
from osgeo import osr
from scipy import ndimage

SIDE_SLOPE, VALLEY_SLOPE = 0.3, 0.05


def map_parallel_valleys(degrees, left_width, right_width):
    """Maps planar hillslopes, and returns each cell's distance from a channel, positive to its left."""
    row, column = np.indices((500, 500))
    angle, period = np.radians(degrees), left_width + right_width
    along = row * np.cos(angle) + column * np.sin(angle)
    across = (column * np.cos(angle) - row * np.sin(angle) + right_width) % period - right_width
    relief = SIDE_SLOPE * left_width * np.where(across > 0, across / left_width, -across / right_width)
    dem = write_raster("dem.tif", (100 - VALLEY_SLOPE * along + relief).astype(np.float32))
    run_thalweg(
        "map", dem, "map", "--products=hillslope-length,channel-distance,hand,flanks,ridges,midslopes"
    )
    return across


def test_hillslopes_of_oblique_parallel_valleys_match_closed_form():
    across = map_parallel_valleys(30, 60, 60)[100:-100, 100:-100]
    length, distance, hand, flanks, ridges, midslopes = (
        read_raster(f"map/{name}.tif")[100:-100, 100:-100]
        for name in ("hillslope-length", "channel-distance", "hand", "flanks", "ridges", "midslopes")
    )
    path_length_factor = np.hypot(1, VALLEY_SLOPE / SIDE_SLOPE)
    is_hillslope = (abs(across) > 2) & (abs(across) < 58)
    assert np.quantile(abs(length[is_hillslope] / (60 * path_length_factor) - 1), 0.95) <= 0.02
    assert abs(distance - abs(across) * path_length_factor)[is_hillslope].max() < 1.5
    assert abs(hand - abs(across) * SIDE_SLOPE * path_length_factor**2)[is_hillslope].max() < 0.3

    has_definite_flank = (abs(across) > 1) & (abs(across) < 59)
    assert np.array_equal(flanks[has_definite_flank] < 0, across[has_definite_flank] > 0)
    for line, expected_offset in ((ridges, 60), (midslopes, 30)):
        assert abs(abs(across[line == 1]) - expected_offset).max() <= 1
        is_at_offset = abs(abs(across) - expected_offset) < 0.3
        assert ndimage.distance_transform_edt(line == 0)[2:-2, 2:-2][is_at_offset[2:-2, 2:-2]].max() < 1.5
        assert not ndimage.binary_erosion(line, np.ones((2, 2))).any()


def test_report_compares_north_and_south_facing_lengths():
    # The valleys run east, so their left banks face south.
    map_parallel_valleys(90, 30, 50)
    report = json.loads(Path("map/report.json").read_text())
    north, south = 50 * np.hypot(1, VALLEY_SLOPE / 0.18), 30 * np.hypot(1, VALLEY_SLOPE / SIDE_SLOPE)
    lengths = report["hillslope_length"]
    assert report["hillslope_length_median_m"] == pytest.approx(north, rel=0.03)
    assert lengths["aspect_mean_m"][0] == pytest.approx(north, rel=0.03)
    assert lengths["aspect_mean_m"][4] == pytest.approx(south, rel=0.03)
    low, high = lengths["north_minus_south_interval_m"]
    assert north - south - 1.5 < low <= lengths["north_minus_south_m"] <= high < north - south + 1.5
    assert lengths["flanks_compared"] <= 2 * report["reach_count"]
    assert report["drainage_density_per_km"] == pytest.approx(1000 / 80, rel=0.1)


def test_flow_path_that_leaves_the_dem_has_no_hillslope_length():
    dem = write_raster("dem.tif", create_valley(61))
    assert np.isnan(compute_raster("hillslope-length", dem)).all(), "no divide lies on this DEM"
    distance = compute_raster("channel-distance", dem)
    assert np.isnan(distance[60, 2])
    assert distance[30, 10] == pytest.approx(20.1, abs=0.1)


def test_gabilan_median_length_is_within_the_published_quartiles(shared):
    """The quartiles are from Grieve et al. 2016, Earth Surface Dynamics 4, 627."""
    run_thalweg("map", shared / "dems" / "gabilan_raw_1m.bil", "map", "--products=hillslope-length")
    assert 69 < json.loads(Path("map/report.json").read_text())["hillslope_length_median_m"] < 162


def test_nested_watersheds_snap_and_keep_their_attributes():
    dem = write_raster("dem.tif", create_valley(61))
    to_degrees = osr.CoordinateTransformation(
        create_spatial_reference("EPSG:32633"), create_spatial_reference("EPSG:4326")
    )
    coordinates = [
        to_degrees.TransformPoint(*get_cell_centre(*cell))[:2] for cell in ((31.4, 50), (30, 25), (30, 25))
    ]
    points = [f"POINT ({x} {y})" for x, y in coordinates]
    write_features("gauges.gpkg", points, crs="EPSG:4326", name=["lower", "upper", "duplicate"])
    run_thalweg("watersheds", dem, "watersheds.gpkg", "--points=gauges.gpkg")
    lower, upper, duplicate = read_features("watersheds.gpkg")
    assert [watershed["name"] for watershed in (lower, upper, duplicate)] == ["lower", "upper", "duplicate"]
    assert lower["snapped_m"] == pytest.approx(1.4, abs=0.01)
    assert (lower["outlet_x"], lower["outlet_y"]) == get_cell_centre(30, 50)
    assert (lower["downstream"], upper["downstream"]) == (0, 1)
    for watershed, row_count in ((lower, 51), (upper, 26), (duplicate, 26)):
        assert watershed["area_m2"] == pytest.approx(61 * row_count - 0.1 * 30.5**2, rel=0.01)
        assert watershed["geometry"].GetArea() == pytest.approx(watershed["area_m2"], rel=2e-3)
    assert lower["geometry"].Contains(upper["geometry"])

    labels = compute_raster("watersheds", dem, "--points=gauges.gpkg")
    assert labels[[10, 40, 58], 20].tolist() == [2, 1, 0]


def test_pour_point_outside_the_dem_is_named_in_the_error(valley_dem):
    Path("points.csv").write_text(
        "name,x,y\nweir,{},{}\nlost gauge,{},{}\n".format(*get_cell_centre(10, 9), *get_cell_centre(99, 9))
    )
    assert "lost gauge" in run_expecting_error("watersheds", valley_dem, "out.tif", "--points=points.csv")
