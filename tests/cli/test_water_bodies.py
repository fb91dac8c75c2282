"""Lakes, rivers and the sea: what is detected, what is not, and what the user gives."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    compute_raster,
    get_cell_centre,
    read_features,
    read_report,
    run_expecting_error,
    run_thalweg,
    write_features,
    write_raster,
)
from numpy.testing import assert_array_equal
from osgeo import gdal

ROW, COLUMN = np.mgrid[:140, :70]
RADIUS = np.hypot(ROW - 70, COLUMN - 33)
LAKE = RADIUS < 20
VALLEY = 300 + 0.05 * (139 - ROW) + 0.2 * abs(COLUMN - 33)
COAST = 0.1 * (90 - ROW) + 0.1 * abs(COLUMN - 33)


def create_noise(deviation):
    return np.random.default_rng(3).normal(0, deviation, ROW.shape)


def create_lake(surface=0.0):
    """Returns a valley with a lake at 302 m plus `surface`, whose banks rise smoothly."""
    return np.where(LAKE, 302 + surface, np.minimum(VALLEY, 302 + 0.3 * (RADIUS - 19)))


def write_dem(heights, cell=5, name="dem.tif"):
    return write_raster(name, np.float32(heights), cell=cell)


def find_ids(heights, *options, cell=5):
    return compute_raster("water-bodies", write_dem(heights, cell), *options)


def find_bodies(heights, *options, cell=5):
    run_thalweg("water-bodies", write_dem(heights, cell), "water.gpkg", "--overwrite", *options)
    return read_features("water.gpkg")


@pytest.mark.sanitize
def test_lake_has_its_level_area_and_catchment():
    heights = create_lake()
    heights[68:72, 30:34] = 305
    (lake,) = find_bodies(heights)
    area = 25 * (LAKE.sum() - 16)
    assert (lake["id"], lake["kind"], lake["level_m"]) == (1, "lake", 302)
    assert lake["area_m2"] == pytest.approx(area, rel=1e-3)
    assert lake["geometry"].GetArea() == area
    assert 70 * 70 * 25 < lake["catchment_m2"] < 140 * 70 * 25


@pytest.mark.parametrize(
    "surface",
    [create_noise(0.02), 0.004 * np.clip((ROW - 62) / 16, 0, 1), 0.03 * (ROW > 70), np.nan],
    ids=["noise", "seam", "two levels", "nodata"],
)
def test_uneven_lake_is_one_body(surface):
    heights = np.where(LAKE, 302 + surface, 302 + 0.3 * (RADIUS - 19.5))
    assert np.count_nonzero(find_ids(heights) != LAKE) <= 2


def test_noisy_lake_is_the_same_when_rotated_or_tiled():
    heights = create_lake(create_noise(0.03))
    expected = find_ids(heights)
    assert expected[RADIUS < 19].all()
    assert_array_equal(np.rot90(find_ids(np.rot90(heights)), -1), expected)
    assert_array_equal(find_ids(heights, "--tile-rows", 16), expected)


def test_hole_in_lake_stays_nodata():
    heights = create_lake()
    heights[60:64, 30:34] = np.nan
    assert_array_equal(np.isnan(compute_raster("area", write_dem(heights))), np.isnan(heights))
    assert_array_equal(find_ids(heights), LAKE)


@pytest.mark.parametrize("ramp_length", [1, 3])
def test_staircase_is_one_river(ramp_length):
    steps = (139 - ROW) // 28 + np.clip(
        ((139 - ROW) % 28 - 27 + ramp_length) / ramp_length - 1 / ramp_length, 0, 1
    )
    heights = 40 + 0.2 * steps + 0.5 * np.maximum(abs(COLUMN - 33) - 8, 0)
    (river,) = find_bodies(heights)
    assert (river["kind"], river["level_m"]) == ("river", 40)
    assert river["area_m2"] == pytest.approx(140 * 17 * 25, rel=0.02)


@pytest.mark.parametrize(("level", "deviation"), [(0, 0), (-28, 0), (183, 0), (0.3, 0.02)])
def test_open_water_without_outlet_is_sea(level, deviation):
    (sea,) = find_bodies(level + np.where(ROW < 90, COAST + 0.1, create_noise(deviation)))
    assert sea["kind"] == "sea"
    assert sea["level_m"] == pytest.approx(level, abs=0.01)
    assert sea["area_m2"] == pytest.approx(50 * 70 * 25, rel=1e-3)
    assert sea["catchment_m2"] == pytest.approx(140 * 70 * 25, rel=0.02)


def test_lake_cut_by_edge_with_outlet_is_not_sea():
    heights = create_lake()
    heights[90:, 33] = 301.9 - 0.05 * np.arange(50)
    assert [body["kind"] for body in find_bodies(heights[70:])] == ["lake"]


def test_level_water_at_edge_is_not_always_sea():
    strip = 40 + 0.5 * np.maximum(abs(COLUMN - 33) - 15, 0)
    assert [body["kind"] for body in find_bodies(strip)] == ["river"]
    pond = np.where(RADIUS < 35, 302 + 0.3 * np.maximum(RADIUS - 20, 0), 306.5 - 2 * (RADIUS - 35))
    assert [body["kind"] for body in find_bodies(pond[70:])] == ["lake"]


ROOFS = (ROW % 40 < 15) & (COLUMN % 35 < 15)
LAND = {
    "flat": np.zeros(ROW.shape),
    "noise": create_noise(0.02),
    "terraced valley": np.round(VALLEY - 303),
    "terraced bowl": np.round(RADIUS / 8),
    "terraced paraboloid": np.round((RADIUS / 15) ** 2),
    "mesa": np.minimum(40 - RADIUS, 20),
    "roofs": 50 + ROOFS * (10 + ROW // 40),
    "roofs on noise": 50 + ROOFS * 10 + create_noise(0.02),
    "sloping field": np.maximum(0.3 * (RADIUS - 25), 0) + 0.003 * ROW + create_noise(0.02),
    "hole on a slope": np.where(LAKE, np.nan, VALLEY),
    "filled ditch": np.where(abs(COLUMN - 33) < 2, 300, VALLEY),
}


@pytest.mark.parametrize("name", LAND)
def test_land_is_not_water(name):
    assert np.nansum(find_ids(LAND[name])) == 0


def test_sea_bed_gets_notice_until_sea_level_is_set():
    heights = COAST.copy()
    heights[20:23, 32:35] = -5  # A pit that the sea does not reach.
    assert "--sea-level 0" in run_thalweg("area", write_dem(heights), "area.tif").stderr
    assert "sea-level" not in run_thalweg("area", "dem.tif", "sea.tif", "--sea-level", 0).stderr
    assert_array_equal(find_ids(heights, "--sea-level", 0.05), COAST <= 0.05)


def write_box(path, left, top, right, bottom):
    """Writes the polygon of the cells in that inclusive range of columns and rows, in degrees."""
    corners = [
        (left - 0.5, top - 0.5),
        (right + 0.5, top - 0.5),
        (right + 0.5, bottom + 0.5),
        (left - 0.5, bottom + 0.5),
    ]
    ring = ",".join("{} {}".format(*get_cell_centre(*corner)) for corner in [*corners, corners[0]])
    write_features("box.gpkg", [f"POLYGON(({ring}))"])
    gdal.VectorTranslate(str(path), "box.gpkg", dstSRS="EPSG:4326").FlushCache()


def test_polygons_replace_detection_also_from_job_file():
    Path("job").mkdir()
    write_box("job/lakes.geojson", 10, 5, 29, 24)
    Path("job/job.json").write_text(json.dumps({"water-bodies": "lakes.geojson"}))
    expected = (abs(ROW - 14.5) < 10) & (abs(COLUMN - 19.5) < 10)
    assert_array_equal(find_ids(create_lake(), "--config", "job/job.json", cell=1), expected)
    Path("job/job.json").write_text(json.dumps({"water-bodies": "None"}))
    assert not find_ids(create_lake(), "--config", "job/job.json").any()
    assert "missing.gpkg" in run_expecting_error("area", "dem.tif", "o.tif", "--water-bodies", "missing.gpkg")


def test_given_water_gets_kind_and_level():
    write_box("river.geojson", 30, 0, 36, 139)
    assert [body["kind"] for body in find_bodies(VALLEY, "--water-bodies", "river.geojson", cell=1)] == [
        "river"
    ]
    bed = 302 + 0.3 * (RADIUS - 20)
    (lake,) = find_bodies(bed, "--water-bodies", write_dem(LAKE, name="lake.tif"))
    assert (lake["kind"], lake["level_m"]) == ("lake", pytest.approx(302, abs=0.05))


def test_map_reports_and_outlines_water():
    run_thalweg("map", write_dem(create_lake()), "map")
    counts = read_report("map")["water_bodies"]
    assert (counts["lake_count"], counts["river_count"], counts["sea_count"]) == (1, 0, 0)
    assert [body["area_m2"] for body in read_features("map/network.gpkg", "water_bodies")] == [
        counts["lake_area_m2"]
    ]


def test_zero_collar_is_nodata_but_ground_and_coast_are_not():
    collar = (ROW + COLUMN < 30) | (COLUMN > 60)
    assert_array_equal(np.isnan(compute_raster("filled", write_dem(np.where(collar, 0, VALLEY)))), collar)
    for heights in (np.maximum(COAST, 0), ROOFS * (10 + 0.3 * abs(COLUMN % 35 - 7)), 20 * (COLUMN > 30)):
        assert not np.isnan(compute_raster("filled", write_dem(heights))).any()


@pytest.mark.parametrize(
    ("name", "body_count"),
    [
        ("truth/sunapee/dem.tif", 5),
        ("dems/rome_latlon_int16_compound.tif", 0),
        ("dems/athens_urban_dsm_1m.tif", 0),
    ],
)
def test_real_dem_has_its_flat_lakes_and_no_others(shared, name, body_count):
    assert np.nanmax(compute_raster("water-bodies", shared / name)) == body_count
