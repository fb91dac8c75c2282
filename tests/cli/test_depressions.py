"""The list of nested depressions, and the ponds that a depth of runoff leaves in them."""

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
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal

UNLIMITED_RUNOFF = 1e9
NO_LIMITS = ("--min-depth", 0, "--min-volume", 0)


def list_depressions(dem, *options):
    run_thalweg("depressions", dem, "depressions.gpkg", "--overwrite", *options)
    return read_features("depressions.gpkg")


def compute_ponding(dem, runoff, *options):
    """Returns the depths and the report's water balance."""
    run_thalweg("map", dem, "map", "--products", "ponding", "--runoff", runoff, "--overwrite", *options)
    return read_raster("map/ponding.tif"), read_report("map")["ponding"]


def write_paraboloid():
    """A bowl with a radius of 100 m and a depth of 10 m, on a cone that falls away from its rim."""
    row, column = np.indices((121, 121))
    radius = np.hypot(row - 60, column - 60) / 50
    heights = 100 + np.where(radius < 1, 10 * radius**2, 10 - 0.01 * (radius - 1))
    return write_raster("dem.tif", np.float32(heights), cell=2)


def write_nested_bowls():
    """Boxes of 100 and 300 cells, 1 and 2 m below a sill of 10 cells, with a notch 1 m above the sill."""
    heights = np.full((12, 43), 110, np.float32)
    heights[1:11, 1:42] = [99] * 10 + [100] + [98] * 30
    heights[5, 42] = 101
    return write_raster("dem.tif", heights), ("--bank-width", 0, "--water-bodies", "none")


def write_rough_hills(rows=150, columns=90):
    heights = create_rough_hills(rows, columns)
    heights += np.float32(0.3 * np.random.default_rng(2).random(heights.shape))
    return write_raster("dem.tif", heights), heights


@pytest.mark.sanitize
def test_a_paraboloid_has_its_volume_area_and_depth():
    dem = write_paraboloid()
    (bowl,) = list_depressions(dem)
    assert bowl["volume_m3"] == pytest.approx(np.pi * 100**2 * 10 / 2, rel=0.01)
    assert bowl["area_m2"] == pytest.approx(np.pi * 100**2, rel=0.01)
    assert bowl["area_m2"] == pytest.approx(bowl["geometry"].GetArea(), rel=0.002)
    assert bowl["depth_m"] == pytest.approx(10, rel=0.01)
    assert bowl["runoff_to_fill_mm"] == pytest.approx(1000 * bowl["volume_m3"] / bowl["catchment_m2"])
    assert (bowl["id"], bowl["parent_id"], bowl["closed"]) == (1, 0, True)
    spill_cell = int((NORTH - bowl["spill_y"]) / 2), int((bowl["spill_x"] - WEST) / 2)
    assert read_raster(dem)[spill_cell] == bowl["spill_level_m"]
    assert not list_depressions(dem, "--closed-basin-runoff", 0)[0]["closed"]


@pytest.mark.sanitize
def test_a_partly_filled_paraboloid_has_the_level_of_its_volume():
    dem = write_paraboloid()
    depth, balance = compute_ponding(dem, 200)
    # The volume at a depth d is pi R^2 d^2 / (2 H).
    assert depth.max() == pytest.approx(np.sqrt(balance["stored_m3"] * 20 / (np.pi * 100**2)), rel=0.002)
    assert balance["stored_m3"] == pytest.approx(0.2 * list_depressions(dem)[0]["catchment_m2"])


def test_nested_bowls_fill_spill_and_merge_at_their_runoff():
    dem, options = write_nested_bowls()
    parent, deep, shallow = list_depressions(dem, *options)
    assert [bowl["parent_id"] for bowl in (parent, deep, shallow)] == [0, 1, 1]
    assert [bowl["volume_m3"] for bowl in (parent, deep, shallow)] == pytest.approx([1110, 600, 100], 0.002)
    assert [bowl["spill_level_m"] for bowl in (parent, deep, shallow)] == [101, 100, 100]
    assert parent["geometry"].Contains(deep["geometry"].Union(shallow["geometry"]))
    area = parent["catchment_m2"]
    assert area == pytest.approx(deep["catchment_m2"] + shallow["catchment_m2"])
    cell_area = parent["area_m2"] / 410
    spill, merge, overflow = (
        1000 * cell_area * np.array([100 / shallow["catchment_m2"], 700 / area, 1110 / area])
    )
    assert [bowl["runoff_to_fill_mm"] for bowl in (shallow, deep, parent)] == pytest.approx(
        [spill, merge, overflow]
    )

    def get_depths(runoff):
        return compute_raster("ponding", dem, "--runoff", runoff, *options)[5, [5, 11, 30]]

    def get_cell_volume(runoff):
        return runoff / 1000 * area / cell_area

    assert_allclose(get_depths(spill / 2), [0.5, 0, (get_cell_volume(spill / 2) - 50) / 300], rtol=1e-5)
    assert_allclose(get_depths(0.99 * merge), [1, 0, (693 - 100) / 300], rtol=1e-5)
    assert_allclose(get_depths((merge + overflow) / 2), [1.5, 0.5, 2.5], rtol=1e-5)
    assert_array_equal(get_depths(1.01 * overflow), [2, 1, 3])


def test_limits_merge_a_small_child_into_its_parent():
    dem, options = write_nested_bowls()
    (bowl,) = list_depressions(dem, "--min-depth", 1.5, *options)
    assert bowl["volume_m3"] == pytest.approx(1110, rel=0.002)
    assert list_depressions(dem, "--min-volume", 2000, *options) == []


@pytest.mark.parametrize("runoff", [3, 40, "runoff.tif"])
def test_water_is_conserved(runoff):
    dem, heights = write_rough_hills()
    pattern = np.random.default_rng(3).uniform(0, 80, heights.shape).astype(np.float32)
    write_raster("runoff.tif", pattern)
    options = ("--holes", "sink")
    depth, balance = compute_ponding(dem, runoff, *options)
    cell_area = compute_ponding(dem, 1000, *options)[1]["runoff_m3"] / np.isfinite(heights).sum()
    supply = np.where(np.isfinite(heights), pattern if runoff == "runoff.tif" else runoff, 0)
    expected_volume = supply.sum(dtype=np.float64) / 1000 * cell_area
    assert balance["runoff_m3"] == pytest.approx(expected_volume, rel=1e-6)
    assert np.nansum(depth) * cell_area == pytest.approx(balance["stored_m3"], abs=1e-6 * expected_volume)
    assert balance["stored_m3"] + balance["outflow_m3"] == pytest.approx(expected_volume, rel=1e-6)
    assert min(balance["stored_m3"], balance["outflow_m3"]) > 0


def test_unlimited_runoff_equals_filled_and_none_leaves_no_water():
    dem, heights = write_rough_hills()
    filled = compute_raster("filled", dem, "--holes", "sink")
    depth = compute_raster("ponding", dem, "--runoff", UNLIMITED_RUNOFF, "--bank-width", 0, "--holes", "sink")
    assert_array_equal(depth, np.float32(filled) - heights)
    assert_array_equal(compute_raster("ponding", dem, "--runoff", 0), 0 * heights)


def test_the_listed_runoff_fills_exactly_the_depressions_that_ponding_fills():
    dem, heights = write_rough_hills()
    depressions = list_depressions(dem, "--bank-width", 0, "--holes", "sink", *NO_LIMITS)
    labels = compute_raster("depressions", dem, "--bank-width", 0, "--holes", "sink", *NO_LIMITS)
    runoff = 8
    depth = compute_raster("ponding", dem, "--runoff", runoff, "--bank-width", 0, "--holes", "sink")
    full_count = 0
    for depression in depressions:
        assert depression["geometry"].IsValid()
        assert depression["parent_id"] < depression["id"]
        level = (heights + depth)[labels == depression["id"]].min()
        if abs(depression["runoff_to_fill_mm"] - runoff) < 0.1:
            continue
        is_full = depression["runoff_to_fill_mm"] < runoff
        full_count += is_full
        if is_full:
            assert level >= depression["spill_level_m"] - 1e-6, depression
        else:
            assert level < depression["spill_level_m"], depression
    assert 20 < full_count < len(depressions) - 20


def test_a_cut_is_an_open_culvert_that_stores_nothing():
    row, column = np.indices((80, 41))
    heights = 100 - 0.1 * row + 0.3 * abs(column - 20)
    heights[59:62] = np.maximum(heights[60], 97)
    dem = write_raster("dem.tif", np.float32(heights), cell=3)
    blocked, _ = compute_ponding(dem, UNLIMITED_RUNOFF, "--bank-width", 0)
    depth, balance = compute_ponding(dem, UNLIMITED_RUNOFF)
    assert blocked[58, 20] == pytest.approx(2.8, abs=1e-4)
    assert (depth.max(), balance["stored_m3"], balance["cuts"]) == (0, 0, 1)
    assert list_depressions(dem) == []


def test_volumes_are_ground_volumes_on_a_geographic_grid():
    heights = read_raster(write_paraboloid())
    transform = (10, 1e-4, 0, 60.006, 0, -1e-4)
    dem = write_raster("degrees.tif", np.float32(heights), transform=transform, crs="EPSG:4326")
    (bowl,) = list_depressions(dem)
    assert bowl["volume_m3"] == pytest.approx(np.pi * 50**2 * 5.580 * 11.141 * 10 / 2, rel=0.01)


def test_results_do_not_depend_on_tiles():
    dem, heights = write_rough_hills(300, 70)
    write_raster("runoff.tif", np.random.default_rng(3).uniform(0, 80, heights.shape).astype(np.float32))
    options = ("--products", "ponding,depressions", "--runoff", "runoff.tif", *NO_LIMITS)
    run_thalweg("map", dem, "memory", *options)
    run_thalweg("map", dem, "tiled", *options, "--tile-rows", 128)
    assert_same_maps("tiled", "memory")


def test_a_transposed_dem_gives_the_same_ponds():
    dem, heights = write_rough_hills()
    transposed = write_raster("transposed.tif", heights.T.copy())
    depth, transposed_depth = (compute_raster("ponding", name, "--runoff", 20) for name in (dem, transposed))
    assert_allclose(transposed_depth.T, depth, atol=1e-4)


def test_a_runoff_raster_is_converted_from_its_unit_and_checked():
    dem, options = write_nested_bowls()
    metres = write_raster("metres.tif", np.full((12, 43), 0.25, np.float32))
    dataset = gdal.Open(str(metres), gdal.GA_Update)
    dataset.GetRasterBand(1).SetUnitType("m")
    del dataset
    expected = compute_raster("ponding", dem, "--runoff", 250, *options)
    assert_allclose(compute_raster("ponding", dem, "--runoff", metres, *options), expected, rtol=1e-6)
    negative = write_raster("negative.tif", np.full((12, 43), -1, np.float32))
    assert "has values outside" in run_expecting_error("ponding", dem, "out.tif", "--runoff", negative)
    assert "--runoff" in run_expecting_error("ponding", dem, "out.tif")
    assert not Path("out.tif").exists()


def test_ponds_match_those_that_a_storm_leaves():
    row, column = np.indices((48, 48))
    heights = 100 - 0.02 * row + 0.4 * np.sin(row / 3) * np.sin(column / 4)
    dem = write_raster("dem.tif", np.float32(heights), cell=2)
    Path("rain.csv").write_text("time (min),rain (mm/h)\n0,120\n10,0\n")
    storm = compute_raster("water-final-depth", dem, "--rain", "rain.csv", "--duration", 3600) > 0.01
    ponds = compute_raster("ponding", dem, "--runoff", 20, "--bank-width", 0) > 0.01
    assert (storm & ponds).sum() / (storm | ponds).sum() > 0.85
