"""Where the gauges of a storm measure, and what their output says about that."""

import numpy as np
import pytest
from helpers import get_cell_centre, read_features, read_report, run_thalweg, write_features, write_raster


def read_hydrograph(dem, cell, *options):
    gauge = write_features("gauge.gpkg", ["POINT ({} {})".format(*get_cell_centre(*cell))])
    arguments = ["map", dem, "out", "--overwrite", "--products", "water-gauges", "--gauges", gauge, *options]
    run_thalweg(*arguments, env={"THALWEG_NUM_THREADS": "1"})
    return read_features("out/water-gauges.gpkg")


def write_valley():
    row, column = np.indices((31, 21))
    return write_raster("valley.tif", 0.5 * abs(column - 10) - 0.02 * row)


@pytest.mark.sanitize
def test_gauge_on_the_bank_snaps_to_the_stream_and_reports_its_section():
    options = ["--rain", 100, "--duration", 240]
    reading = read_hydrograph(write_valley(), (13, 19), *options)[-1]
    assert reading["geometry"].GetPoint_2D() == get_cell_centre(10, 19)
    assert reading["snap_distance_m"] == pytest.approx(3, rel=1e-3)
    assert reading["section_length_m"] == pytest.approx(22, abs=1)
    assert reading["discharge_m3_s"] == pytest.approx(21 * 20 * 0.1 / 3600, rel=0.01)
    [section] = read_report("out")["water"]["gauge_sections"]
    assert [min(section[::2]), max(section[::2])] == pytest.approx(
        [get_cell_centre(x, 19)[0] for x in (-1, 21)], abs=0.5
    )

    unsnapped = read_hydrograph("valley.tif", (13, 19), *options, "--gauge-snap", 0)[-1]
    assert unsnapped["geometry"].GetPoint_2D() == get_cell_centre(13, 19)
    assert unsnapped["depth_m"] < reading["depth_m"] / 5
    assert unsnapped["discharge_m3_s"] == reading["discharge_m3_s"]

    square = read_hydrograph("valley.tif", (13, 19), *options, "--gauge-width", 1)[-1]
    assert square["depth_m"] == unsnapped["depth_m"]
    assert 0 < square["discharge_m3_s"] < reading["discharge_m3_s"] / 20


def test_gauge_that_starts_in_water_stays():
    dem = write_valley()
    lake = write_raster("lake.tif", np.maximum(2 - 0.5 * abs(np.indices((31, 21))[1] - 10), 0))
    reading = read_hydrograph(dem, (12, 19), "--initial-depth", lake, "--duration", 1)[0]
    assert reading["depth_m"] == pytest.approx(1)
    assert reading["snap_distance_m"] == 0


def test_discharge_rises_smoothly_as_a_river_floods_its_plain():
    row, column = np.indices((61, 31))
    heights = np.select([abs(column - 15) <= 1, abs(column - 15) <= 12], [0, 0.4], 3) - 0.005 * row
    inflow = write_features("inflow.gpkg", ["POINT ({} {})".format(*get_cell_centre(15, 2))])
    np.savetxt("q.csv", [[0, 0], [400, 4], [600, 4]], delimiter=",", header="time (s),flow", comments="")
    options = ["--inflow", inflow, "--hydrograph", "q.csv", "--duration", 600]
    rows = read_hydrograph(write_raster("plain.tif", heights), (15, 40), *options)
    discharge = np.array([row["discharge_m3_s"] for row in rows])
    assert rows[-1]["depth_m"] > 0.45
    # A seiche across the plain makes the discharge vary by 0.3 %.
    assert np.diff(discharge).min() > -0.01 * 4
    assert discharge[-1] == pytest.approx(4, rel=0.01)
