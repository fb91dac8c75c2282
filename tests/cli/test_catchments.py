"""Tests the catchment table, its zonal statistics and road crossings against closed forms."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    compute_raster,
    create_rough_hills,
    get_cell_centre,
    read_features,
    run_expecting_error,
    run_thalweg,
    write_features,
    write_raster,
)

ROW, COLUMN = np.indices((200, 101))
#: Planar sides of 50 % around a channel of 4 %, which runs south along column 50.
VALLEY = np.float32(100 - 0.04 * ROW + 0.5 * abs(COLUMN - 50))


def write_outlets(cells):
    Path("points.csv").write_text("x,y\n" + "".join("{},{}\n".format(*get_cell_centre(*c)) for c in cells))
    return "--points=points.csv"


def write_roads(*lines, **fields):
    texts = (",".join("{} {}".format(*get_cell_centre(*cell)) for cell in line) for line in lines)
    write_features("roads.gpkg", [f"LINESTRING({text})" for text in texts], **fields)
    return "--crossings=roads.gpkg"


def compute_table(heights, *options):
    run_thalweg("watersheds", write_raster("dem.tif", heights), "out.gpkg", "--overwrite", *options)
    return read_features("out.gpkg")


@pytest.mark.sanitize
def test_table_of_nested_points_in_a_valley():
    table = compute_table(VALLEY, write_outlets([(50, 180), (50, 100), (50, 100)]), "--snap=0")
    paths = read_features("out.gpkg", "longest_paths")
    side_length, side_advance = 50 * np.hypot(1, 0.08), 50 * 0.08
    for row, path, outlet_row in zip(table, paths, (180, 100, 100), strict=True):
        length = side_length + outlet_row - side_advance
        drop = 25 + 0.04 * outlet_row
        assert row["longest_path_m"] == path["length_m"] == pytest.approx(length, rel=0.01)
        assert path["geometry"].Length() == pytest.approx(path["length_m"], rel=1e-3)
        assert path["geometry"].GetPoints()[-1][:2] == (row["outlet_x"], row["outlet_y"])
        drop_1085 = drop - 0.15 * length * np.hypot(0.5, 0.04) - 0.1 * length * 0.04
        assert row["slope_1085"] == pytest.approx(drop_1085 / (0.75 * length), rel=0.03)
        kirpich_time = 0.0195 * length**0.77 * (drop / length) ** -0.385
        assert row["concentration_time_min"] == pytest.approx(kirpich_time, rel=0.02)
        assert row["mean_slope"] == pytest.approx(0.5, rel=0.02)
        assert (row["min_elevation_m"], row["max_elevation_m"]) == pytest.approx((125 - drop, 125))
        assert row["water_body_fraction"] == row["closed_area_m2"] == 0
    run_thalweg("longest-paths", "dem.tif", "paths.geojson", "--points=points.csv", "--snap=0")
    lengths = [path["length_m"] for path in read_features("paths.geojson")]
    assert lengths == pytest.approx([path["length_m"] for path in paths])
    labels = compute_raster("watersheds", "dem.tif", "--points=points.csv", "--snap=0")
    assert table[0]["mean_elevation_m"] == pytest.approx(VALLEY[labels > 0].mean(dtype=float))


def test_water_and_closed_basins_are_measured():
    heights = VALLEY - np.float32(np.maximum(30 - 3 * np.hypot(ROW - 40, COLUMN - 80), 0))
    write_raster("lake.tif", np.uint8((abs(ROW - 140) <= 10) & (abs(COLUMN - 50) <= 5)))
    options = write_outlets([(50, 190), (50, 15)]), "--snap=0", "--water-bodies=lake.tif"
    gross, _ = compute_table(heights, *options, "--closed-basin-runoff=0")
    lower, upper = compute_table(heights, *options, "--keep-deeper-than=5")
    assert lower["water_body_fraction"] * lower["area_m2"] == pytest.approx(21 * 11, rel=0.01)
    assert lower["closed_area_m2"] > np.pi * 10**2
    assert lower["closed_area_m2"] == pytest.approx(gross["area_m2"] - lower["area_m2"], rel=0.15)
    assert upper["closed_area_m2"] == gross["closed_area_m2"] == 0


def test_zonal_statistics_of_rasters_on_other_grids():
    write_raster("Soil depth.tif", np.float32(np.where(ROW < 50, np.nan, ROW)))
    write_raster("cover.tif", np.uint8(np.where(np.indices((20, 11))[0] < 6, 10, 40)), cell=10)
    Path("job.json").write_text(json.dumps({"zonal": ["Soil depth.tif", "cover.tif"]}))
    options = write_outlets([(50, 180), (50, 30)]), "--snap=0"
    lower, upper = compute_table(VALLEY, *options, "--config=job.json")
    rows = ROW[compute_raster("watersheds", "dem.tif", *options) > 0]
    assert lower["soil_depth_mean"] == pytest.approx(rows[rows >= 50].mean())
    assert (lower["soil_depth_min"], lower["soil_depth_max"]) == (50, rows.max())
    assert lower["soil_depth_coverage"] == pytest.approx((rows >= 50).mean())
    assert (lower["cover_10"], lower["cover_40"]) == pytest.approx([(rows < 60).mean(), (rows >= 60).mean()])
    assert (upper["soil_depth_mean"], upper["soil_depth_coverage"], upper["cover_10"]) == (None, 0, 1)
    arguments = "watersheds", "dem.tif", "cover.tif", *options, "--overwrite"
    assert "is an input" in run_expecting_error(*arguments, "--zonal=cover.tif", "--zonal=Soil depth.tif")


def test_random_catchments_are_consistent_and_the_same_in_tiles():
    heights = create_rough_hills(270, 200)
    write_raster("noise.tif", np.random.default_rng(1).random(heights.shape, np.float32))
    options = write_outlets(np.random.default_rng(2).integers(5, 190, (60, 2))), "--zonal=noise.tif"
    results = []
    for tiling in ([], ["--tile-rows=16"]):
        table = compute_table(heights, *options, *tiling)
        paths = read_features("out.gpkg", "longest_paths")
        results.append([{**row, "geometry": row["geometry"].ExportToIsoWkb()} for row in table + paths])
    assert results[0] == results[1]
    for row, path in zip(table, paths, strict=True):
        assert row["geometry"].Buffer(2).Contains(path["geometry"])
        if row["downstream"]:
            assert table[row["downstream"] - 1]["longest_path_m"] > row["longest_path_m"]


def test_crossings_are_merged_filtered_and_written_for_spreadsheets():
    # Channels at columns 40 and 52 share a culvert, 130 has its own, and 195 drains too little.
    row, column = np.indices((200, 200))
    across = np.min([abs(column - 40), abs(column - 52), abs(column - 130), abs(column - 196) + 55], axis=0)
    heights = np.float32(100 - 0.02 * row + 0.5 * across)
    roads = write_roads([(-10, 150.2), (100, 150.2)], [(100, 150.2), (210, 150.2)], name=["=A1", "Mill Lane"])
    west, east = compute_table(heights, roads)
    assert (west["name"], east["name"]) == ("=A1", "Mill Lane")
    assert (west["outlet_x"], east["outlet_x"]) == (WEST + 40.5, WEST + 130.5)
    assert (west["area_m2"], east["area_m2"]) == pytest.approx((91.5 * 150, 101 * 150), rel=0.03)
    assert west["geometry"].Area() == pytest.approx(west["area_m2"], rel=0.002)
    assert len(compute_table(heights, roads, "--crossing-spacing=5", "--crossing-area=500")) == 4
    assert compute_table(heights, roads, "--crossing-area=1e6") == []

    for _ in range(2):
        run_thalweg("watersheds", "dem.tif", "culverts.csv", roads, "--overwrite")
    rows = list(csv.DictReader(Path("culverts.csv").read_text().splitlines()))
    assert [row["name"] for row in rows] == ["'=A1", "Mill Lane"]
    assert "WKT" not in rows[0]
    assert len(list(Path().glob("culverts*"))) == 1
    assert float(rows[0]["outlet_y"]) == NORTH - 150.5


def test_a_channel_along_a_road_crosses_it_once():
    zigzag = [(48 + 4 * (index % 2), 60 + 12 * index) for index in range(11)]
    (crossing,) = compute_table(VALLEY, write_roads(zigzag), "--crossing-area=3000")
    assert NORTH - crossing["outlet_y"] == pytest.approx(174, abs=1.5)


def test_points_and_crossings_exclude_each_other():
    arguments = "watersheds", write_raster("dem.tif", VALLEY), "out.gpkg"
    assert "--points or --crossings" in run_expecting_error(*arguments)
    both = write_outlets([(50, 50)]), write_roads([(0, 5), (90, 5)])
    assert "only one" in run_expecting_error(*arguments, *both)
    assert "missing.tif" in run_expecting_error(*arguments, both[0], "--zonal=missing.tif")
    assert not Path("out.gpkg").exists()
