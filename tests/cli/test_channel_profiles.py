"""Chi, steepness, the fitted concavity and knickpoints, on landscapes where they are known."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    assert_same_maps,
    compute_raster,
    create_rough_hills,
    read_features,
    read_raster,
    read_report,
    run_expecting_error,
    run_thalweg,
    write_raster,
)
from landscapes import generate_landscape
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial import KDTree

PRODUCTS = "chi,steepness,knickpoints,profiles,network"
RIVER_LENGTH, RIVER_COLUMN, RIVER_CELL = 400, 4, 10


def write_map(dem, *options, directory="map", products=PRODUCTS):
    run_thalweg("map", dem, directory, "--overwrite", "--products", products, *options)
    return read_report(directory)


def map_river(bed, *options):
    """Maps a straight valley that drains south with `bed` as its floor. Returns the steepness along it."""
    walls = 20.0 * abs(np.arange(2 * RIVER_COLUMN + 1) - RIVER_COLUMN)
    dem = write_raster("dem.tif", np.float32(bed[:, None] + walls), cell=RIVER_CELL)
    Path("head.csv").write_text(f"x,y\n{WEST + (RIVER_COLUMN + 0.5) * RIVER_CELL},{NORTH - RIVER_CELL / 2}\n")
    write_map(dem, "--heads=head.csv", "--bank-width=0", *options)
    return read_raster("map/steepness.tif")[:, RIVER_COLUMN]


def create_plane_bed(slope):
    return 100 + slope * RIVER_CELL * np.arange(RIVER_LENGTH)[::-1]


def create_graded_bed(steepness, concavity):
    areas = (2 * RIVER_COLUMN + 1) * RIVER_CELL**2 * np.arange(1.0, RIVER_LENGTH + 1)
    return 100 + np.cumsum((steepness * RIVER_CELL * areas**-concavity)[::-1])[::-1]


def read_knickpoints():
    return read_features("map/knickpoints.gpkg")


def get_row(feature):
    return int((NORTH - feature["geometry"].GetY()) / RIVER_CELL)


def assert_reaches_match_their_profiles(reaches):
    by_id = {reach["id"]: reach for reach in reaches}
    for reach in reaches:
        elevations = np.array(reach["geometry"].GetPoints())[:, 2]
        assert (np.diff(elevations) <= 0).all()
        assert reach["drop_m"] == pytest.approx(elevations[0] - elevations[-1], abs=1e-9)
        chi_gain = reach["chi_m"] - by_id.get(reach["downstream_id"], {"chi_m": 0})["chi_m"]
        assert reach["steepness"] == pytest.approx(reach["drop_m"] / chi_gain)


@pytest.mark.parametrize(
    ("concavity", "options", "channel_options"),
    [
        (0.35, {"cell": 5}, []),
        (0.6, {"cell": 5, "noise": 0.2}, []),
        (
            0.5,
            {"cell": 30, "valley_spacing": 400, "no_diffusion": True, "noise": 1},
            ["--channel-area=480000"],
        ),
    ],
)
def test_steady_state_has_its_concavity_and_steepness_and_no_knickpoints(concavity, options, channel_options):
    landscape = generate_landscape(size=256, concavity=concavity, **options)
    fit = write_map(landscape.dem_path, "--concavity=auto", *channel_options)["concavity"]
    assert fit["reference"] == fit["fitted"] == pytest.approx(concavity, abs=0.02)
    assert (
        fit["fitted"] - 0.03
        < fit["lower_bound"]
        <= fit["fitted"]
        <= fit["upper_bound"]
        < fit["fitted"] + 0.03
    )
    largest_basin = read_features("map/profiles.gpkg", "profile_basins")[0]
    assert largest_basin["concavity"] == fit["basins"][0]["fitted"] == pytest.approx(concavity, abs=0.02)
    assert read_knickpoints() == []

    steepness = compute_raster("steepness", landscape.dem_path, f"--concavity={concavity}", *channel_options)
    assert_allclose(np.nanpercentile(steepness, [25, 50, 75]), landscape.steepness, rtol=0.05)


def test_knickpoints_are_at_the_generated_ones_and_do_not_bias_the_concavity():
    landscape = generate_landscape(size=256, cell=5, knickpoint_height=15)
    report = write_map(landscape.dem_path, "--heads", landscape.heads_path)
    knickpoints = read_knickpoints()
    positions = [point["geometry"].GetPoint()[:2] for point in knickpoints]
    assert KDTree(landscape.knickpoints).query(positions)[0].max() <= 3 * 5
    # The others are a few cells from a head or a confluence.
    assert np.mean(KDTree(positions).query(landscape.knickpoints)[0] <= 3 * 5) > 0.75
    assert np.median([point["steepness_change"] for point in knickpoints]) == pytest.approx(
        landscape.steepness - landscape.upstream_steepness, rel=0.05
    )
    assert report["knickpoints"]["count"] == len(knickpoints)
    assert report["concavity"]["fitted"] == pytest.approx(landscape.concavity, abs=0.02)


@pytest.mark.sanitize
def test_step_is_kept_and_is_one_knickpoint():
    bed = create_plane_bed(0.02) + np.random.default_rng(1).normal(0, 0.1, RIVER_LENGTH)
    bed[:201] += 10
    slope = map_river(bed, "--concavity=0")
    assert slope[200] * RIVER_CELL == pytest.approx(10.2, rel=0.1)
    assert_allclose(np.median(slope), 0.02, rtol=0.02)
    (knickpoint,) = read_knickpoints()
    assert get_row(knickpoint) == 200
    assert knickpoint["height_m"] == pytest.approx(10, rel=0.05)
    assert knickpoint["elevation_m"] == pytest.approx(bed[200], abs=0.4)
    chi = read_raster("map/chi.tif")[:, RIVER_COLUMN]
    assert_allclose(chi, RIVER_CELL * (np.arange(RIVER_LENGTH)[::-1] + 0.5), atol=RIVER_CELL / 3)

    (trunk,) = read_report("map")["profiles"]["basins"][0]["stems"]
    assert len(trunk["distance_m"]) == len(trunk["chi_m"]) == len(trunk["elevation_m"]) <= 81
    assert trunk["distance_m"][trunk["knickpoints"][0]["index"]] == pytest.approx(knickpoint["distance_m"])
    points = read_features("map/profiles.gpkg", "profiles")
    assert_allclose([point["raw_elevation_m"] for point in points], bed[::-1], rtol=1e-6)
    assert [get_row(point) for point in points if point["knickpoint_height_m"]] == [200]


@pytest.mark.parametrize("correlation_cells", [0, 3])
@pytest.mark.parametrize("concavity", [0.3, 0.45, 0.6])
def test_graded_river_with_noise_has_no_knickpoint_at_any_concavity(concavity, correlation_cells):
    noise = np.random.default_rng(2).normal(size=RIVER_LENGTH)
    if correlation_cells:
        noise = ndimage.gaussian_filter1d(noise, correlation_cells)
    map_river(create_graded_bed(0.03 * 1e5**concavity, concavity) + 0.3 * noise / noise.std())
    assert read_knickpoints() == []


def test_whole_metres_give_no_staircase():
    slope = map_river(np.round(create_plane_bed(0.005)), "--concavity=0", "--water-bodies=none")
    assert_allclose(slope, 0.005, rtol=0.05)
    assert read_knickpoints() == []


@pytest.mark.parametrize("height", [8, -8], ids=["embankment", "pit"])
def test_short_obstruction_or_pit_does_not_change_the_profile(height):
    bed = create_plane_bed(0.02)
    bed[200:203] += height
    slope = map_river(bed, "--concavity=0", "--water-bodies=none")
    assert_allclose(slope, 0.02, rtol=0.05)
    assert read_knickpoints() == []


def test_lake_is_level_and_does_not_bias_steepness():
    bed = create_plane_bed(0.02)
    bed[:250] -= np.minimum(bed[:250] - bed[250], bed[150] - bed[250])
    mask = np.zeros((RIVER_LENGTH, 2 * RIVER_COLUMN + 1), np.uint8)
    mask[150:251, RIVER_COLUMN] = 1
    slope = map_river(bed, "--concavity=0", "--water-bodies", write_raster("lake.tif", mask, cell=RIVER_CELL))
    assert_allclose(slope, 0.02, rtol=0.02)
    assert read_knickpoints() == []
    points = read_features("map/profiles.gpkg", "profiles")
    assert len({point["elevation_m"] for point in points if point["water_body_id"]}) == 1


def test_auto_concavity_without_tributaries_is_the_default_with_a_notice():
    map_river(create_graded_bed(5, 0.45), "--concavity=AUTO")
    report = read_report("map")
    assert (report["concavity"]["reference"], report["concavity"]["fitted"]) == (0.45, None)
    assert report["options"]["concavity"] == "auto"
    assert any("too few tributaries" in notice for notice in report["notices"])
    for value in ("best", "1.5"):
        assert "up to 1, or auto" in run_expecting_error("chi", "dem.tif", "chi.tif", f"--concavity={value}")


def test_rough_terrain_is_consistent_in_tiles_flipped_and_at_the_fitted_number():
    heights = create_rough_hills(310, 150)
    dem = write_raster("dem.tif", heights)
    Path("job.json").write_text(json.dumps({"concavity": "auto", "channel-area": 150, "segment-length": 20}))
    fitted = write_map(dem, "--config=job.json")["concavity"]["fitted"]
    write_map(dem, "--config=job.json", "--tile-rows=16", directory="tiled")
    assert_same_maps("tiled", "map")
    assert_reaches_match_their_profiles(read_features("map/network.gpkg", "reaches"))

    steepness = read_raster("map/steepness.tif")
    assert_array_equal(steepness >= 0, compute_raster("channels", dem, "--channel-area=150") > 0)
    assert_array_equal(
        compute_raster("steepness", dem, "--channel-area=150", f"--concavity={fitted}"), steepness
    )
    flipped = compute_raster("steepness", write_raster("flipped.tif", heights[:, ::-1]), "--config=job.json")
    assert np.isclose(flipped[:, ::-1], steepness, rtol=0.01)[np.isfinite(steepness)].mean() > 0.9


def test_distributaries_on_a_fan_start_no_channels():
    row, column = np.indices((160, 61))
    valley, fan = 0.1 * (160 - row) + abs(column - 30), 4 - 0.1 * np.hypot(row - 120, column - 30)
    heights = np.where(row > 120, fan, valley) + np.random.default_rng(1).normal(0, 0.02, row.shape)
    run_thalweg(
        "network", write_raster("dem.tif", np.float32(heights)), "network.gpkg", "--channel-area=1000"
    )
    (reach,) = read_features("network.gpkg", "reaches")
    assert reach["area_m2"] > 7000


@pytest.mark.parametrize("cross_slope", [0.01, 0.05])
def test_sheet_flow_on_an_oblique_plane_is_no_distributary(cross_slope):
    row, column = np.indices((100, 60))
    dem = write_raster("dem.tif", np.float32(0.1 * row + cross_slope * column))
    # Channels cannot touch, so every other column has one.
    assert (compute_raster("channels", dem, "--channel-area=30")[10, :20] > 0).sum() >= 8


def test_no_reach_of_big_tujunga_drains_far_less_than_the_threshold(shared):
    options = ("--channel-area=1000000", "--segment-length=500")
    run_thalweg("network", shared / "truth/big_tujunga/dem.tif", "network.gpkg", *options)
    reaches = read_features("network.gpkg", "reaches")
    assert min(reach["area_m2"] for reach in reaches) > 0.9e6
    assert_reaches_match_their_profiles(reaches)
