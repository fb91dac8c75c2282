"""An option that has no effect is refused or reported, and one that has an effect is not."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    create_valley,
    get_cell_centre,
    run_expecting_error,
    run_thalweg,
    write_features,
    write_raster,
)

STORM = "--rain 50 --duration 2"
SEA = "--level 5 --duration 2"
CHANNELS = "--channel-area 20"


@pytest.fixture(autouse=True)
def write_inputs():
    write_raster("dem.tif", create_valley(17))
    write_raster("ones.tif", np.ones((17, 17), np.float32))
    write_raster("bands.tif", np.ones((2, 17, 17), np.float32))
    x, y = get_cell_centre(8, 8)
    Path("points.csv").write_text(f"x,y\n{x},{y}\n")
    write_features("culvert.gpkg", [f"LINESTRING({x} {y},{x} {y - 5})"])
    Path("wind.csv").write_text("time (s),speed (m/s),direction\n0,5,10\n10,5,10\n")
    Path("rain.csv").write_text("time,rain (mm/h)\n2024-06-01T00:00,5\n2024-06-01T01:00,0\n")


def get_arguments(command):
    product, *rest = command.split()
    return product, "dem.tif", *rest


def list_ignored_options(command):
    words = run_thalweg(*get_arguments(command)).stderr.replace(",", " ").split()
    return [words[index + 1] for index, word in enumerate(words) if word == "ignored"]


@pytest.mark.parametrize(
    ("command", "option", "value"),
    [
        ("area o.tif --method trace", "--random-seed", "3"),
        (f"hand o.tif {CHANNELS}", "--segment-length", "3"),
        (f"channels o.tif {CHANNELS} --tile-rows 128", "--segment-length", "3"),
        ("streamlines o.gpkg --points points.csv", "--channel-area", "20"),
        ("shadow o.tif", "--sun-interval", "30"),
        (f"water-depth o.tif {STORM}", "--start", "2024-06-01T00:00"),
        (f"wave-height o.tif {SEA} --wind 5", "--start", "2024-06-01T00:00"),
        (f"wave-height o.tif {SEA} --initial ones.tif", "--wind-from", "90"),
        (f"wave-height o.tif {SEA} --wind wind.csv", "--wind-from", "90"),
        (f"map o --products network {CHANNELS}", "--co", "COMPRESS=LZW"),
        (f"network o.sqlite {CHANNELS}", "--qml", ""),
    ],
)
def test_option_without_effect_is_reported_once(command, option, value):
    assert list_ignored_options(f"{command} {option} {value}") == [option]


@pytest.mark.parametrize(
    "command",
    [
        "area o.tif --method trace --jitter 0.5 --random-seed 3 --weights ones.tif --co COMPRESS=LZW --qml",
        f"map o --products hand,flanks {CHANNELS} --segment-length 3 --co COMPRESS=LZW --tile-rows 128",
        f"network o.gpkg {CHANNELS} --concavity 0.3 --minimum-slope 0.1 --co SPATIAL_INDEX=NO --qml",
        f"network o.shp {CHANNELS} --qml",
        "shadow o.tif --date 2024-06-21 --sun-interval 120 --refraction 0",
        f"water-frames o.tif {STORM} --start 2024-06-01T00:00",
        "water-depth o.tif --rain rain.csv --duration 2 --start 2024-06-01T00:30",
        f"wave-height o.tif {SEA} --wind 5 --wind-from 90 --latitude 10 --open-edges",
        f"wave-height o.tif {SEA} --wind wind.csv --wind-from 270",
        "map o",
    ],
)
def test_option_with_effect_or_default_value_is_not_reported(command):
    assert list_ignored_options(command) == []


@pytest.mark.parametrize(
    ("command", "option"),
    [
        (f"channels o.tif {CHANNELS} --sensitivity 2", "--sensitivity"),
        (f"channels o.tif {CHANNELS} --heads points.csv", "--heads"),
        ("streamlines o.gpkg --points points.csv --spacing 4", "--spacing"),
        ("area o.tif --max-length 4", "--max-length"),
        ("shadow o.tif --time 2024-06-21T12:00Z --sun-azimuth 90", "--sun-azimuth"),
        (f"water-depth o.tif {STORM} --hydrograph 1", "--hydrograph"),
        (f"water-depth o.tif {STORM} --moment final", "--moment"),
    ],
)
def test_conflicting_or_unrelated_option_is_refused(command, option):
    assert option in run_expecting_error(*get_arguments(command))


def test_drainage_options_affect_the_storm():
    command = f"map o --products area,water-depth {STORM} --burn culvert.gpkg --bank-width 40"
    assert "no effect" not in run_thalweg(*get_arguments(command)).stderr


@pytest.mark.parametrize(
    "command",
    [
        "area o.tif --weights",
        f"water-depth o.tif {STORM} --manning",
        f"wave-height o.tif {SEA} --initial",
    ],
)
def test_multi_band_option_raster_is_refused_before_any_stage(command):
    result = run_thalweg(*get_arguments(command), "bands.tif", "--progress", "json", status=1)
    assert "has 2 bands" in result.stderr
    assert '"stage"' not in result.stdout
