"""The edges of the wave products, held levels, and wind through time."""

from pathlib import Path

import numpy as np
import pytest
from helpers import NORTH, WEST, compute_raster, run_expecting_error, write_features, write_raster

CELL_SIZE = 100


def write_boundaries(*lines, **fields):
    """Each line is the column and row of two corners of cells."""
    corners = np.reshape(lines, (-1, 2, 2)) * [CELL_SIZE, -CELL_SIZE] + [WEST, NORTH]
    geometries = ["LINESTRING ({} {}, {} {})".format(*line.flat) for line in corners]
    return write_features("boundaries.gpkg", geometries, **fields)


def write_channel():
    """A channel 10 m deep and 200 cells long, between banks."""
    bed = np.pad(np.full((3, 200), 90, np.float32), ((1, 1), (0, 0)), constant_values=105)
    return write_raster("channel.tif", bed, cell=CELL_SIZE)


@pytest.mark.sanitize
@pytest.mark.parametrize(("far_end", "expected_height"), [("open", 0.1), ("wall", 0.2)])
def test_incoming_wave_leaves_an_open_end_and_doubles_at_a_wall(far_end, expected_height):
    times = np.arange(0, 3001, 10)
    levels = 100 + 0.1 * np.sin(np.pi * np.minimum(times / 600, 1)) ** 2
    np.savetxt("wave.csv", np.c_[times, levels], delimiter=",", header="time (s),level (m)", comments="")
    boundaries = write_boundaries((0, 0, 0, 5), (200, 0, 200, 5), type=["level", far_end])
    options = ["--boundary", boundaries, "--boundary-level", "wave.csv", "--level", 100, "--friction", 0]
    frames = compute_raster(
        "wave-frames", write_channel(), *options, "--duration", 3000, "--frame-interval", 10
    )
    crest_time = 300 + 100 * CELL_SIZE / (9.81 * 10) ** 0.5
    assert times[frames[:, 2, 100].argmax()] == pytest.approx(crest_time, abs=10)
    assert frames[:, 2, -1].max() == pytest.approx(expected_height, rel=0.02)
    assert abs(frames[-1, 2]).max() == pytest.approx(expected_height - 0.1, abs=0.005)


def test_wall_inside_the_water_stops_waves():
    boundaries = write_boundaries(
        (0, 0, 0, 5), (50.5, 0, 50.5, 5), type=["level", "wall"], level=[100.1, 0.0]
    )
    options = ["--boundary", boundaries, "--level", 100, "--duration", 900]
    heights = compute_raster("wave-height", write_channel(), *options)[2]
    assert heights[:50].min() > 0.09
    assert not heights[51:].any()


def test_edges_are_open_by_default():
    dem = write_raster("sea.tif", np.full((30, 30), -100, np.float32), cell=CELL_SIZE)
    hump = np.exp(-((np.indices((30, 30)) - 15) ** 2).sum(0) / 20)
    options = ["--level", 0, "--initial", write_raster("hump.tif", hump, cell=CELL_SIZE), "--duration", 300]
    frames = compute_raster("wave-frames", dem, *options)
    assert abs(frames[-1]).max() < 0.005
    np.testing.assert_array_equal(compute_raster("wave-frames", dem, *options, "--open-edges"), frames)
    closed = compute_raster("wave-frames", dem, *options, "--closed-edges")
    assert closed[-1].sum() == pytest.approx(hump.sum(), rel=1e-3)


def test_boundary_opens_an_edge_of_nodata():
    bed = np.pad(np.full((3, 60), -10, np.float32), 1, constant_values=np.nan)
    hump = np.exp(-((np.indices(bed.shape)[1] - 30) ** 2) / 50)
    options = [
        write_raster("strait.tif", bed, cell=CELL_SIZE),
        "--level",
        0,
        "--friction",
        0,
        "--duration",
        600,
    ]
    options += ["--initial", write_raster("hump.tif", hump, cell=CELL_SIZE)]
    assert np.nansum(compute_raster("wave-frames", *options)[-1]) == pytest.approx(hump[1:4].sum(), rel=1e-3)
    boundaries = write_boundaries((1, 1, 1, 4), (61, 1, 61, 4), type=["open", "open"])
    assert (
        np.nansum(compute_raster("wave-frames", *options, "--boundary", boundaries)[-1])
        < 0.4 * hump[1:4].sum()
    )


@pytest.mark.parametrize(
    ("line", "kind", "options", "expected_text"),
    [
        ((0, 0, 0, 5), "wall", [], "no forcing"),
        ((50.5, 0, 50.5, 5), "open", ["--wind", 5], "only by the data's edge"),
        ((20, 0, 30, 0), "level", ["--boundary-level", 101], "only on land"),
        ((0, 0, 0, 5), "wall", ["--wind", 5, "--open-edges", "--closed-edges"], "contradicts"),
    ],
)
def test_invalid_wave_boundaries_are_an_error(line, kind, options, expected_text):
    options = [*options, "--boundary", write_boundaries(line, type=[kind]), "--level", 100, "--duration", 10]
    assert expected_text in run_expecting_error("wave-height", write_channel(), "out.tif", *options)


def test_wind_rises_linearly_from_a_calm_whose_direction_has_no_effect():
    dem = write_raster("lake.tif", np.full((3, 20), -2, np.float32), cell=50)
    Path("wind.csv").write_text("time (h),speed (m/s),direction\n0,0,0\n20,20,270\n")
    options = ["--level", 0, "--wind", "wind.csv", "--closed-edges", "--friction", 0.02, "--duration", 36_000]
    last_frame = compute_raster("wave-frames", dem, *options)[-1, 1]
    stress = 1.225 / 1025 * 1.45e-3 * 10**2
    assert last_frame[-1] - last_frame[0] == pytest.approx(950 * stress / (9.81 * 2), rel=0.01)
