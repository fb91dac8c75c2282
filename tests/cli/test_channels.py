"""Channel head detection, and the geometry, topology and attributes of the network product."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    compute_raster,
    create_valley,
    get_cell_centre,
    read_features,
    read_raster,
    run_expecting_error,
    run_thalweg,
    write_raster,
)
from landscapes import generate_landscape
from osgeo import gdal, ogr
from scipy import ndimage
from scipy.spatial import KDTree

CHANNEL, HEAD, TAIL, CONFLUENCE, MAJOR, MINOR = (1 << bit for bit in range(6))


def compute_channel_flags(dem, *options):
    return np.nan_to_num(compute_raster("channel-flags", dem, *options)).astype(int)


def compute_fraction_within(points, reference_points, max_distance):
    return np.mean(KDTree(reference_points).query(points)[0] <= max_distance)


def compute_reaches(dem, *options):
    run_thalweg("network", dem, "network.gpkg", "--overwrite", *options)
    return read_features("network.gpkg", "reaches")


def create_rough_terrain(seed, size=90):
    """Returns hills with pits, flats (for odd `seed`), a nodata hole and a nodata corner."""
    random = np.random.default_rng(seed)
    heights = 60 * ndimage.gaussian_filter(random.normal(size=(size, size + 7)), 4)
    heights += random.normal(scale=0.1 * (seed % 3), size=heights.shape)
    if seed % 2:
        heights = np.round(heights * 2) / 2 + 50
    heights[40:43, 50:54] = heights[:9, :14] = np.nan
    return heights.astype(np.float32)


@pytest.mark.parametrize(
    ("cell", "noise", "seed"), [(1, 0.01, 11), (1, 0.05, 12), (2, 0.01, 13), (2, 0.05, 14)]
)
def test_detected_heads_match_synthetic_heads(cell, noise, seed):
    expected_heads = generate_landscape(
        size=700 // cell, cell=cell, noise=noise, seed=seed, valley_spacing=50
    ).heads
    compute_reaches("dem.tif")
    actual_heads = [head["geometry"].GetPoint()[:2] for head in read_features("network.gpkg", "heads")]
    assert len(expected_heads) > 25
    assert compute_fraction_within(expected_heads, actual_heads, 10) >= 0.9
    assert compute_fraction_within(actual_heads, expected_heads, 10) >= 0.9


@pytest.mark.parametrize(
    ("shape", "slope", "noise"),
    [("plane", 0.2, 0), ("cone", 0.2, 0), ("plane", 0.2, 0.05), ("plane", 0.01, 0.05), ("plane", 0.01, 0.01)],
)
def test_terrain_without_valleys_has_no_channels(shape, slope, noise):
    y, x = np.indices((401, 401)) - 200
    heights = 500 - slope * (np.hypot(x, y) if shape == "cone" else 0.5 * x + 0.866 * y)
    heights += np.random.default_rng(1).normal(scale=noise, size=heights.shape)
    assert compute_reaches(write_raster("dem.tif", heights.astype(np.float32))) == []


@pytest.mark.parametrize(
    ("name", "cell"),
    [("gabilan_raw_1m.bil", 1), ("slovenia_roads_raw_1m.tif", 1), ("rome_latlon_int16_compound.tif", 30)],
)
def test_heads_are_invariant_under_rotation_and_reflection(shared, name, cell):
    heights = read_raster(shared / "dems" / name).astype(np.float32)
    heads = compute_channel_flags(write_raster("dem.tif", heights, cell=cell)) & HEAD
    for transform_array in (np.rot90, np.fliplr):
        transformed_heads = (
            compute_channel_flags(write_raster("transformed.tif", transform_array(heights), cell=cell)) & HEAD
        )
        assert (
            compute_fraction_within(np.argwhere(transform_array(heads)), np.argwhere(transformed_heads), 2)
            >= 0.95
        )


@pytest.mark.parametrize("name", ["gabilan_raw_1m.bil", "slovenia_roads_raw_1m.tif", "potholes_raw_1m.tif"])
def test_heads_are_stable_under_a_centimetre_of_noise(shared, name):
    heights = read_raster(shared / "dems" / name)
    noise = np.random.default_rng(7).normal(scale=0.01, size=heights.shape)
    clean_heads, noisy_heads = (
        np.argwhere(compute_channel_flags(write_raster("dem.tif", z.astype(np.float32))) & HEAD)
        for z in (heights, heights + noise)
    )
    assert compute_fraction_within(clean_heads, noisy_heads, 10) >= 0.8


def test_reported_head_count_increases_with_sensitivity(shared):
    head_counts = []
    for sensitivity in (0.5, 1, 2):
        dem = shared / "dems" / "gabilan_raw_1m.bil"
        run_thalweg("map", dem, "map", "--products=channels", "--overwrite", f"--sensitivity={sensitivity}")
        report = json.loads(Path("map/report.json").read_text())
        assert report["channel_heads"]["scales"][0]["curvature_per_m"] > 0
        head_counts.append(report["head_count"])
    assert head_counts[0] < head_counts[1] < head_counts[2]


def test_channels_start_at_the_supplied_heads():
    landscape = generate_landscape(size=300, cell=2, noise=0.05, valley_spacing=50)
    compute_reaches(landscape.dem_path, "--heads", landscape.heads_path)
    actual_heads = [head["geometry"].GetPoint()[:2] for head in read_features("network.gpkg", "heads")]
    assert len(actual_heads) == len(landscape.heads) > 20
    assert compute_fraction_within(landscape.heads, actual_heads, 1.5) == 1
    assert "only one" in run_expecting_error(
        "channels", landscape.dem_path, "out.tif", "--heads", landscape.heads_path, "--channel-area=100"
    )


def test_a_valley_has_one_reach_with_closed_form_attributes():
    Path("head.csv").write_text("x,y\n{},{}\n".format(*get_cell_centre(20, 5)))
    (reach,) = compute_reaches(
        write_raster("dem.tif", create_valley(41)), "--heads=head.csv", "--concavity=0"
    )
    assert reach["geometry"].GetPoint(0) == pytest.approx((*get_cell_centre(20, 5), 3.5))
    assert reach["geometry"].GetPoints()[-1][:2] == (WEST + 20.5, NORTH - 41)
    topology_fields = ("id", "downstream_id", "strahler", "shreve", "hack")
    assert [reach[field] for field in topology_fields] == [1, 0, 1, 1, 1]
    assert reach["length_m"] == pytest.approx(35.5, rel=1e-3)
    assert reach["chi_m"] == pytest.approx(reach["length_m"])
    assert reach["drop_m"] == pytest.approx(3.5)
    assert reach["slope"] == reach["steepness"] == pytest.approx(3.5 / 35.5, rel=1e-3)
    assert reach["area_m2"] == pytest.approx(0.975 * 41**2, rel=0.02)
    assert reach["edge_cut"]


def test_detected_channel_is_continuous_through_a_flat_reach_with_a_pit():
    row, column = np.indices((51, 51))
    heights = abs(column - 25) + 0.1 * (50 - row - np.clip(35 - row, 0, 20))
    heights[25, 25] -= 0.2
    orders = compute_raster("channels", write_raster("dem.tif", heights.astype(np.float32)))
    assert (orders[10:, 25] == 1).all()
    assert np.delete(orders, 25, axis=1).sum() == 0


@pytest.mark.parametrize("seed", range(6))
def test_network_is_a_forest_whose_basins_partition_the_dem(seed):
    heights = create_rough_terrain(seed)
    products = "network,basins,flanks,channel-flags,channel-length,links,hand,channels"
    segments = ["--segment-length=9"] if seed == 4 else []
    dem = write_raster("dem.tif", heights)
    run_thalweg("map", dem, "map", "--products", products, "--channel-area=25", "--stub-length=2", *segments)
    reaches = {reach["id"]: reach for reach in read_features("map/network.gpkg", "reaches")}
    polygons = {basin["id"]: basin for basin in read_features("map/network.gpkg", "basins")}
    basins = read_raster("map/basins.tif")
    assert len(reaches) > 40
    assert np.array_equal(np.isnan(basins), np.isnan(heights))
    assert np.array_equal(abs(read_raster("map/flanks.tif")), basins, equal_nan=True)
    assert np.array_equal(read_raster("map/hand.tif") >= 0, basins > 0)

    inflows = defaultdict(list)
    for reach in reaches.values():
        inflows[reach["downstream_id"]].append(reach)
    for reach_id, reach in reaches.items():
        cell_count = (basins == reach_id).sum()
        upstream_reaches = inflows[reach_id]
        points = reach["geometry"].GetPoints()
        assert reach["downstream_id"] < reach_id
        assert reach["area_m2"] == pytest.approx(
            cell_count + sum(upstream["area_m2"] for upstream in upstream_reaches), rel=2e-3, abs=1e-6
        )
        assert reach["shreve"] == max(sum(upstream["shreve"] for upstream in upstream_reaches), 1)
        orders = sorted([0, 0] + [upstream["strahler"] for upstream in upstream_reaches])
        assert reach["strahler"] == orders[-1] + (orders[-1] == orders[-2])
        assert (
            not upstream_reaches
            or sum(upstream["hack"] == reach["hack"] for upstream in upstream_reaches) == 1
        )
        assert all(upstream["geometry"].GetPoints()[-1] == points[0] for upstream in upstream_reaches)
        assert (np.diff([z for _, _, z in points]) <= 0).all()
        assert not segments or reach["length_m"] < 10.5
        if cell_count:
            assert polygons[reach_id]["geometry"].IsValid()
            assert polygons[reach_id]["geometry"].GetArea() == pytest.approx(cell_count)
    rasterized = gdal.Open(str(write_raster("rasterized.tif", np.zeros_like(heights))), gdal.GA_Update)
    gdal.Rasterize(rasterized, "map/network.gpkg", layers=["basins"], attribute="id")
    assert np.array_equal(rasterized.ReadAsArray(), np.nan_to_num(basins))

    lines = ogr.Geometry(ogr.wkbMultiLineString)
    for reach in reaches.values():
        lines.AddGeometry(reach["geometry"])
    assert lines.IsSimple(), "lines meet only at their ends"

    flags = Counter(np.nan_to_num(read_raster("map/channel-flags.tif")).astype(int).ravel())
    flag_counts = {bit: sum(count for value, count in flags.items() if value & bit) for bit in (HEAD, TAIL)}
    assert flag_counts[TAIL] == len(inflows[0]) == len(read_features("map/network.gpkg", "outlets"))
    # One head may lie in the hole.
    assert flag_counts[HEAD] == pytest.approx(sum(upstream["shreve"] for upstream in inflows[0]), abs=1)


@pytest.mark.parametrize("seed", range(2))
def test_links_lead_from_every_cell_to_the_dem_edge(seed):
    heights = np.nan_to_num(create_rough_terrain(seed), nan=60)
    options = ("--channel-area=25", "--closed-basin-runoff=0")
    codes = compute_raster("links", write_raster("dem.tif", heights), *options).astype(int)
    direction_index = np.log2(codes).astype(int)
    row, column = np.indices(codes.shape)
    row, column = (
        row + np.array([0, 1, 1, 1, 0, -1, -1, -1])[direction_index],
        column + np.array([1, 1, 0, -1, -1, -1, 0, 1])[direction_index],
    )
    inside = (row >= 0) & (row < codes.shape[0]) & (column >= 0) & (column < codes.shape[1])
    downstream_index = np.append(np.where(inside, row * codes.shape[1] + column, codes.size), codes.size)
    # Each pass of pointer jumping doubles the path length, and 2^14 exceeds the cell count.
    for _ in range(14):
        downstream_index = downstream_index[downstream_index]
    assert (downstream_index == codes.size).all()


def test_the_longer_branch_is_the_major_inflow():
    row, column = np.indices((61, 61))
    stem_distance = abs(column - 30)
    branch_distance = np.where(column > 30, abs(row + column - 70) / 1.4 + 0.2, 99)
    dem = write_raster(
        "dem.tif", (0.1 * (60 - row) + np.minimum(stem_distance, branch_distance)).astype(np.float32)
    )
    Path("heads.csv").write_text(
        "x,y\n{},{}\n{},{}\n".format(*get_cell_centre(30, 30), *get_cell_centre(55, 15))
    )
    flags = compute_channel_flags(dem, "--heads=heads.csv")
    lengths = compute_raster("channel-length", dem, "--heads=heads.csv")
    [(major_row, major_column)] = np.argwhere(flags & MAJOR)
    [(_, minor_column)] = np.argwhere(flags & MINOR)
    assert major_column > 30 >= minor_column
    assert flags[major_row + 1].max() == CHANNEL | CONFLUENCE
    assert lengths[60, 30] == pytest.approx(25 * np.sqrt(2) + 20, abs=1)


def test_diagonal_valleys_through_one_block_do_not_cross():
    row, column = np.indices((40, 40))
    heights = 0.1 * (39 - row) + np.minimum(abs(row - column), abs(row + column - 39))
    lines = ogr.Geometry(ogr.wkbMultiLineString)
    for reach in compute_reaches(write_raster("dem.tif", heights.astype(np.float32)), "--channel-area=30"):
        lines.AddGeometry(reach["geometry"])
    assert lines.GetGeometryCount() >= 3
    assert lines.IsSimple()


def test_basins_do_not_depend_on_whether_distances_are_requested(sample_dem):
    run_thalweg("map", sample_dem, "map", "--products", "basins,channel-distance")
    assert np.nanmax(read_raster("map/channel-distance.tif")) > 0
    np.testing.assert_array_equal(compute_raster("basins", sample_dem), read_raster("map/basins.tif"))
