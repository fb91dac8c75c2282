"""Compares hilltops and the hillslope table with closed forms, generated landscapes and published values."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    assert_same_maps,
    create_rough_hills,
    create_valley,
    get_cell_centre,
    read_features,
    read_raster,
    read_report,
    run_expecting_error,
    run_thalweg,
    write_raster,
)
from landscapes import generate_landscape
from scipy import ndimage

EIGHT_NEIGHBOURS = np.ones((3, 3))


def map_hillslopes(dem, *options, directory="map"):
    run_thalweg("map", dem, directory, "--products=hillslope-table,ridges,channels,flanks", *options)
    return read_features(f"{directory}/hillslope-table.gpkg")


def get_column(rows, name):
    return np.array([row[name] for row in rows], float)


def get_channel_distances():
    """Returns each cell's straight distance from a channel, in cells."""
    return ndimage.distance_transform_edt(~(read_raster("map/channels.tif") > 0))


def compute_steady_relief(e_star):
    """R* of a steady hillslope, from Roering, Perron and Kirchner (2007)."""
    root = np.hypot(1, e_star)
    return (root - np.log((1 + root) / 2) - 1) / e_star


def create_steady_valleys(e_star, length=50, critical_slope=0.8):
    """Returns valleys in columns 10 + 2 n `length` that drain south, between steady nonlinear hillslopes."""
    row, column = np.indices((80, 6 * length + 21))
    ridge_distance = np.maximum(abs((column - 10) % (2 * length) - length), 1e-3)
    drop = critical_slope * ridge_distance * compute_steady_relief(e_star * ridge_distance / length)
    return (100 - 0.001 * row - drop).astype(np.float32)


@pytest.mark.sanitize
@pytest.mark.parametrize(("e_star", "critical_slope"), [(1, 0.8), (4, 1.2)])
def test_steady_hillslopes_lie_on_the_steady_curve(e_star, critical_slope):
    dem = write_raster("dem.tif", create_steady_valleys(e_star, 50, critical_slope))
    rows = map_hillslopes(dem, "--channel-area=200", f"--critical-slope={critical_slope}")
    rows = [row for row in rows if row["area_m2"] > 2000]
    assert len(rows) == 6
    r_star = compute_steady_relief(e_star)
    for row in rows:
        assert row["length_m"] == pytest.approx(50, rel=0.02)
        assert row["relief_m"] == pytest.approx(r_star * 50 * critical_slope, rel=0.02)
        assert row["mean_slope"] == pytest.approx(r_star * critical_slope, rel=0.04)
        assert row["hilltop_curvature"] == pytest.approx(e_star * critical_slope / 100, rel=0.05)
        assert row["e_star"] == pytest.approx(e_star, rel=0.05)
        assert row["r_star"] == pytest.approx(r_star, rel=0.02)
        # Looking south, the left bank is the eastern one, which faces west.
        assert row["aspect_deg"] == pytest.approx({"left": 270, "right": 90}[row["bank"]], abs=1)
    assert set(np.nonzero(read_raster("map/ridges.tif"))[1]) == {60, 160, 260}


def test_aspect_of_a_rotated_grid_is_from_north():
    cosine, sine = np.cos(np.radians(30)), np.sin(np.radians(30))
    transform = (WEST, cosine, -sine, NORTH, -sine, -cosine)
    rows = map_hillslopes(
        write_raster("dem.tif", create_steady_valleys(1), transform=transform), "--channel-area=200"
    )
    aspects = {(row["bank"], round(row["aspect_deg"])) for row in rows if row["area_m2"] > 2000}
    assert aspects == {("left", 300), ("right", 120)}


@pytest.mark.parametrize(("cell", "noise"), [(2, 0), (2, 0.1), (5, 0.05)])
def test_hilltop_curvature_is_erosion_rate_over_diffusivity(cell, noise):
    landscape = generate_landscape(size=192, cell=cell, noise=noise)
    rows = map_hillslopes(landscape.dem_path)
    curvatures = get_column(rows, "hilltop_curvature")
    errors = abs(curvatures[np.isfinite(curvatures)] / landscape.curvature - 1)
    assert len(errors) >= 0.7 * len(rows) >= 10
    assert (errors < 0.05).mean() >= 0.85
    report = read_report("map")["hillslope_table"]
    assert report["median_hilltop_curvature"] == pytest.approx(landscape.curvature, rel=0.02)
    assert (report["smoothing_m"] > 2.5) == (noise > 0)


def test_hilltop_smoothing_sets_the_scale_and_has_a_limit():
    dem = write_raster("dem.tif", create_steady_valleys(20))
    for smoothing in (0, 5):
        map_hillslopes(dem, "--channel-area=200", f"--hilltop-smoothing={smoothing}", directory=smoothing)
    sharp, smooth = (read_report(name)["hillslope_table"] for name in "05")
    assert (sharp["smoothing_m"], smooth["smoothing_m"]) == (0, 5)
    assert sharp["median_e_star"] == pytest.approx(20, rel=0.03)
    assert smooth["median_e_star"] < 15
    message = run_expecting_error("hillslope-table", dem, "out.csv", "--hilltop-smoothing=500")
    assert "--hilltop-smoothing is 500 m" in message


def test_rows_and_polygons_are_the_land_of_each_flank():
    heights = create_rough_hills(150, 120)
    is_lake = np.zeros(heights.shape, bool)
    is_lake[40:70, 30:80] = True
    write_raster("lake.tif", np.uint8(is_lake))
    dem = write_raster("dem.tif", heights)
    options = ("--channel-area=300", "--water-bodies=lake.tif")
    rows = map_hillslopes(dem, *options)
    flanks = read_raster("map/flanks.tif")[~is_lake]
    ids, counts = np.unique(flanks[abs(flanks) > 0], return_counts=True)
    assert {row["flank"]: row["geometry"].GetArea() for row in rows} == dict(zip(ids, counts, strict=True))
    for row in rows:
        assert row["geometry"].IsValid()
        assert row["area_m2"] == pytest.approx(row["geometry"].GetArea(), rel=2e-3)
        assert row["flank"] == row["reach_id"] * {"left": -1, "right": 1}[row["bank"]]

    run_thalweg("hillslope-table", dem, "table.csv", *options)
    header, *lines = Path("table.csv").read_text().splitlines()
    assert header.split(",") == [name for name in rows[0] if name != "geometry"]
    assert len(lines) == len(rows)


def test_flank_without_its_top_has_no_length():
    rows = map_hillslopes(write_raster("dem.tif", create_valley(61)))
    assert {row["bank"] for row in rows} == {"left", "right"}
    for row in rows:
        assert row["edge_cut"]
        assert row["length_m"] is row["hilltop_curvature"] is row["e_star"] is None
        assert row["mean_slope"] == pytest.approx(1, rel=0.05)


def test_flank_too_narrow_for_a_hilltop_is_measured_from_its_farthest_cell():
    row, column = np.indices((80, 41))
    dem = write_raster("dem.tif", np.float32(0.5 * abs(column % 8 - 4) - 0.001 * row))
    rows = map_hillslopes(dem, "--channel-area=30", "--segment-length=20")
    assert not read_raster("map/ridges.tif").any()
    rows = [row for row in rows if not row["edge_cut"]]
    assert len(rows) >= 10
    for row in rows:
        assert (row["hilltop_cells"], row["hilltop_curvature"]) == (0, None)
        assert 2.9 < row["length_m"] < 4.1
        assert row["r_star"] == pytest.approx(0.5 / 0.8, rel=0.02)


def test_levee_is_no_ridge_and_saddle_does_not_break_one():
    row, column = np.indices((200, 261))
    offset = abs((column - 30) % 200 - 100)  # From the ridge in column 130, to channels at 100.
    hill = 30 * np.cos(np.pi / 2 * np.minimum(offset / 80, 1))
    saddle = 1 - 0.1 * np.exp(-(((row - 100) / 15) ** 2))
    floor = (
        0.3 * np.exp(-(((offset - 97) / 2) ** 2)) + 0.02 * abs(offset - 88) * (offset < 97) - (offset == 100)
    )
    dem = write_raster("dem.tif", np.float32(50 - 0.02 * row + hill * saddle + floor))
    heads = [get_cell_centre(x, 0) for x in (18, 30, 42, 218, 230, 242)]
    Path("heads.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in heads))
    map_hillslopes(dem, "--heads=heads.csv")
    ridges = read_raster("map/ridges.tif") == 1
    assert ridges[10:-20, 130].all()
    assert not ridges[offset > 70].any()


def test_tiles_and_transposition_do_not_change_the_hillslopes():
    heights = create_rough_hills(300, 110)
    dem = write_raster("dem.tif", heights)
    rows = map_hillslopes(dem, "--channel-area=500")
    map_hillslopes(dem, "--channel-area=500", "--tile-rows=128", directory="tiled")
    assert_same_maps("tiled", "map")
    assert np.isfinite(get_column(rows, "e_star")).sum() >= 10

    map_hillslopes(write_raster("transposed.tif", heights.T), "--channel-area=500", directory="transposed")
    ridges, transposed = (read_raster(f"{name}/ridges.tif") == 1 for name in ("map", "transposed"))
    assert (ridges != transposed.T).sum() < 0.05 * ridges.sum()


def test_gabilan_ridges_are_convex_continuous_and_away_from_channels(shared):
    dem = shared / "dems" / "gabilan_raw_1m.bil"
    map_hillslopes(dem)
    ridges, heights = read_raster("map/ridges.tif") == 1, read_raster(dem)
    assert ridges.sum() > 3000
    assert (get_channel_distances()[ridges] <= 5).mean() < 0.03
    assert (ndimage.laplace(ndimage.gaussian_filter(heights, 3))[ridges] < 0).mean() > 0.95
    line_sizes = np.bincount(ndimage.label(ridges, EIGHT_NEIGHBOURS)[0][ridges])
    assert line_sizes[line_sizes >= 50].sum() > 0.9 * ridges.sum()
    # The quartiles of Grieve et al. 2016, Earth Surface Dynamics 4, 627.
    assert 69 < read_report("map")["hillslope_table"]["median_length_m"] < 162
