"""Pour points move to the likeliest stream, and doubtful ones are flagged and named."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    get_cell_centre,
    read_features,
    run_expecting_error,
    run_thalweg,
    write_features,
    write_raster,
)

RIVER_COLUMN, BROOK_COLUMN, GAUGE_ROW = 60, 70, 150
RIVER_AREA, BROOK_AREA = 66 * 150, 9 * 150


@pytest.fixture
def two_streams():
    """Two valleys that run south, 10 m apart. The western one drains seven times the area."""
    row, column = np.indices((200, 75))
    across = np.minimum(abs(column - RIVER_COLUMN), abs(column - BROOK_COLUMN) + 0.5)
    return write_raster("dem.tif", np.float32(50 - 0.02 * row + 0.5 * across))


def snap_points(dem, positions, *options, **fields):
    """Returns the watersheds of points at (column, row), and the notices."""
    points = ["POINT ({} {})".format(*get_cell_centre(*position)) for position in positions]
    write_features("gauges.gpkg", points, **fields)
    result = run_thalweg("watersheds", dem, "out.gpkg", "--points=gauges.gpkg", "--overwrite", *options)
    return read_features("out.gpkg"), result.stderr


@pytest.mark.sanitize
def test_size_outweighs_a_small_difference_in_distance(two_streams):
    columns = {"between": 65.5, "brook": 69, "river": 59, "alone": 45}
    positions = [(column, GAUGE_ROW) for column in columns.values()]
    watersheds, notices = snap_points(two_streams, positions, "--channel-area=300", name=list(columns))
    areas = [watershed["area_m2"] for watershed in watersheds]
    assert areas == pytest.approx([RIVER_AREA, BROOK_AREA, RIVER_AREA, RIVER_AREA], rel=0.05)
    assert [watershed["snap_ambiguous"] for watershed in watersheds] == [1, 1, 0, 0]
    assert '"between"' in notices
    assert '"brook"' in notices
    assert '"river"' not in notices
    assert "--expected-area-field" in notices


@pytest.mark.parametrize(
    ("field", "unit_m2"),
    [("known", 1e6), ("area_m2", 1), ("Area (ha)", 1e4), ("area sq. km", 1e6), ("DA [mi²]", 2589988)],
)
def test_expected_area_settles_a_rival(two_streams, field, unit_m2):
    areas = {field: [BROOK_AREA / unit_m2, RIVER_AREA / unit_m2]}
    positions = [(62, GAUGE_ROW), (69, GAUGE_ROW)]
    options = ("--channel-area=300", "--expected-area-field", field)
    watersheds, notices = snap_points(two_streams, positions, *options, **areas)
    expected = [get_cell_centre(column, GAUGE_ROW)[0] for column in (BROOK_COLUMN, RIVER_COLUMN)]
    assert [watershed["outlet_x"] for watershed in watersheds] == expected
    assert not any(watershed["snap_ambiguous"] for watershed in watersheds)
    assert "rival" not in notices


def test_unknown_and_impossible_areas_leave_the_choice_to_position(two_streams):
    x, y = get_cell_centre(RIVER_COLUMN - 1, GAUGE_ROW)
    rows = [f"{name};{x};{y};{area}" for name, area in zip("abcd", ["", "NA", "-999", "812,5"], strict=True)]
    Path("gauges.csv").write_text("\n".join(["name;x;y;km2", *rows]).replace(".", ","))
    options = ("--points=gauges.csv", "--channel-area=300", "--expected-area-field=KM2")
    notices = run_thalweg("watersheds", two_streams, "out.gpkg", *options).stderr
    assert [watershed["snapped_m"] for watershed in read_features("out.gpkg")] == pytest.approx(
        [1] * 4, abs=0.01
    )
    assert notices.count("812.5 km2 was expected") == 1


@pytest.mark.parametrize(
    ("field", "cause"),
    [("area", 'no field "area"; set --expected-area-field to one of name'), ("name", '"Weir"')],
)
def test_unusable_area_field_is_named(two_streams, field, cause):
    write_features("gauges.gpkg", ["POINT ({} {})".format(*get_cell_centre(60, 9))], name=["Weir"])
    options = ("--points=gauges.gpkg", "--expected-area-field", field)
    assert cause in run_expecting_error("watersheds", two_streams, "out.gpkg", *options)
    assert not Path("out.gpkg").exists()


def test_one_stream_is_not_its_own_rival_near_its_head(two_streams):
    (watershed,), _ = snap_points(two_streams, [(57, 8)], "--channel-area=100", "--snap=6")
    assert not watershed["snap_ambiguous"]


def test_points_on_a_lake_share_its_whole_catchment():
    row, column = np.indices((130, 101))
    heights = np.float32(30 - 0.1 * row + 0.2 * abs(column - 50))
    heights[np.hypot(row - 75, column - 50) < 30] = heights[104, 50] - 0.01
    dem = write_raster("dem.tif", heights)
    (*on_lake, below), _ = snap_points(dem, [(50, 50), (25, 75), (65, 95), (50, 106)], "--snap=1")
    assert len({watershed["area_m2"] for watershed in on_lake}) == 1
    assert on_lake[0]["area_m2"] == pytest.approx(below["area_m2"], rel=0.05)


def test_points_across_a_wide_river_get_the_land_upstream():
    row, column = np.indices((240, 61))
    dem = write_raster(
        "dem.tif", np.float32(20 - 0.05 * (row // 30) + 0.3 * np.maximum(abs(column - 30) - 12, 0))
    )
    positions = [(column, row) for row in (100, 200) for column in (16, 19, 30, 41)]
    watersheds, _ = snap_points(dem, positions, "--snap=4")
    expected = [61 * row for _, row in positions]
    assert [watershed["area_m2"] for watershed in watersheds] == pytest.approx(expected, rel=0.15)


@pytest.mark.parametrize(
    ("site", "options", "max_miss_count"),
    [("big_tujunga", (), 0), ("rhine", (), 22), ("rhine", ("--expected-area-field=published_km2",), 11)],
)
def test_gauges_match_published_areas(shared, site, options, max_miss_count):
    directory = shared / "truth" / site
    run_thalweg(
        "watersheds", directory / "dem.tif", "out.gpkg", "--points", directory / "gauges.csv", *options
    )
    errors = [abs(row["area_m2"] / 1e6 / row["published_km2"] - 1) for row in read_features("out.gpkg")]
    assert sum(error > 0.5 for error in errors) <= max_miss_count
