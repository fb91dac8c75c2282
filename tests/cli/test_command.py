"""The command's help, option parsing, job files and progress output."""

import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    THALWEG,
    compute_raster,
    create_valley,
    read_raster,
    read_report,
    run_expecting_error,
    run_thalweg,
    write_raster,
)
from numpy.testing import assert_allclose, assert_array_equal


def test_help_shows_products_units_and_examples(catalogue):
    general_help = run_thalweg("--help").stdout
    assert all(f"  {product['name']} " in general_help for product in catalogue["products"])
    main_section = general_help.partition("Main products:")[2].partition("More products:")[0]
    featured_names = {product["name"] for product in catalogue["products"] if product["featured"]}
    assert {line.split()[0] for line in main_section.strip().splitlines()} == featured_names >= {"watersheds"}
    area_help = " ".join(run_thalweg("area", "--help").stdout.split())
    assert "--keep-deeper-than NUMBER" in area_help
    assert "[m; from 0]" in area_help
    assert "thalweg area dem.tif area.tif" in area_help
    assert "--products" in run_thalweg("map", "-h").stdout


def test_catalogue_is_complete_and_consistent(catalogue):
    kinds = {option["name"]: option["kind"] for option in catalogue["map_options"]}
    for product in catalogue["products"]:
        assert product["title"]
        assert product["help"]
        assert len({option["name"] for option in product["options"]}) == len(product["options"])
        for option in product["options"]:
            assert option["title"]
            assert option["help"]
            assert option["kind"] == kinds[option["name"]], "options of one name share a kind"


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        (["--keep-deper-than", "1"], "did you mean --keep-deeper-than?"),
        (["--keep-deeper-than", "-1"], "a number from 0 (m)"),
        (["--keep-deeper-than", "1,5"], "without commas"),
        (["--keep-deeper-than", "nan"], "a number"),
        (["--keep-deeper-than"], "--keep-deeper-than"),
        (["--band", "1.5"], "a whole number"),
        (["--band", "1", "--band", "2"], "--band"),
        (["--z-unit", "yards"], "one of m, ft"),
        (["--memory", "2"], "such as 2G"),
        (["--memory", "1M"], "--memory allows 1.0 MB"),
        (["--device", "fast"], "auto, cpu, gpu"),
        (["--device", "99"], "thalweg devices"),
        (["--channel-area", "5"], "no bearing on area"),
        (["--weights", "absent.tif"], "absent.tif"),
        (["extra.tif"], "two names"),
    ],
)
def test_invalid_option_is_an_error_that_names_the_cause(options, expected_text, valley_dem):
    assert expected_text in run_expecting_error("area", valley_dem, "out.tif", *options)
    assert not Path("out.tif").exists()


def test_unknown_or_incomplete_product_is_an_error(valley_dem):
    assert "did you mean wetness?" in run_expecting_error("wetnes", valley_dem, "out.tif")
    assert "did you mean filled?" in run_expecting_error("map", valley_dem, "map", "--products", "area,fill")
    assert "watersheds needs --points" in run_expecting_error(
        "map", valley_dem, "map", "--products", "watersheds"
    )


def test_options_are_accepted_in_any_position(valley_dem):
    run_thalweg(
        "area", "--nodata", "-9999", "--co", "TILED=NO", "--overwrite", valley_dem, "--band=1", "a.tif"
    )
    assert_array_equal(read_raster("a.tif"), compute_raster("area", valley_dem))


def test_job_file_accepts_bom_comments_and_key_variants_and_flags_override_it(valley_dem):
    Path("jobs").mkdir()
    write_raster("jobs/rain.tif", np.full((21, 21), 2.0))
    text = (
        '{\r\n// storm\r\n"Weights": "rain.tif", "keep_deeper_than": "3", "mask": null, "products": ["area"]}'
    )
    Path("jobs/job.json").write_text(text, encoding="utf-8-sig")
    run_thalweg("map", valley_dem, "map", "--config", "jobs/job.json", "--keep-deeper-than", 4)
    assert_allclose(read_raster("map/area.tif"), 2 * compute_raster("area", valley_dem), rtol=1e-5)
    report = json.loads(Path("map/report.json").read_text())
    assert (report["products"], report["options"]["keep-deeper-than"]) == (["area"], 4)


def test_report_options_reproduce_the_job(valley_dem):
    run_thalweg("map", valley_dem, "first", "--channel-area", 30)
    Path("job.json").write_text(json.dumps(json.loads(Path("first/report.json").read_text())["options"]))
    run_thalweg("map", valley_dem, "second", "--config", "job.json")
    assert Path("second/channels.tif").read_bytes() == Path("first/channels.tif").read_bytes()


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        ('{"sea_levl": 1}', "did you mean sea-level?"),
        ('{"band": 1, "Band": 2}', "twice"),
        ('{"band": [1, 2]}', "one value"),
        ('{\n"band": 1,\n}', "line 3"),
        ("[" * 100_000, "nest"),
        ("", "not JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_job_file_is_an_error_that_names_the_cause(text, expected_text, valley_dem):
    Path("job.json").write_text(text)
    assert expected_text in run_expecting_error("area", valley_dem, "out.tif", "--config", "job.json")


def test_json_progress_rises_from_0_to_1_then_names_the_file(valley_dem):
    result = run_thalweg("area", valley_dem, "area.tif", "--progress", "json")
    *events, last_event = map(json.loads, result.stdout.splitlines())
    fractions = [event["progress"] for event in events]
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1], last_event) == (0, 1, {"file": "area.tif"})


def test_nodata_nan_overrides_a_job_file(valley_dem):
    Path("job.json").write_text('{"nodata": 0, "products": ["filled"]}')
    assert np.isnan(compute_raster("filled", valley_dem, "--config", "job.json")[20, 10])
    run_thalweg("map", valley_dem, "map", "--config", "job.json", "--nodata", "NaN")
    assert_array_equal(read_raster("map/filled.tif"), create_valley(21))
    Path("repeat.json").write_text(json.dumps(read_report("map")["options"]))
    assert_array_equal(compute_raster("filled", valley_dem, "--config", "repeat.json"), create_valley(21))


def test_json_error_event_has_fields(valley_dem):
    result = run_thalweg("area", valley_dem, "out.tif", "--band=1", "--band=2", "--progress=json", status=1)
    assert json.loads(result.stdout)["error"] in result.stderr
    result = run_thalweg("area", valley_dem, "out.tif", "--eye-height=5", "--progress", "json", status=1)
    event = json.loads(result.stdout)
    assert (event["option"], event["cause"]) == ("eye-height", "--eye-height has no bearing on area")
    assert event["parts"] == [
        {"option": "eye-height", "value": ""},
        {"text": f" has no bearing on area; {event['remedy']}"},
    ]


def test_progress_bar_is_shown_only_on_terminals(valley_dem):
    controller, terminal = pty.openpty()
    subprocess.run([THALWEG, "area", valley_dem, "shown.tif"], stderr=terminal, check=True)
    assert "% drainage" in os.read(controller, 65536).decode()
    assert run_thalweg("area", valley_dem, "piped.tif").stderr == ""
    assert run_thalweg("area", valley_dem, "quiet.tif", "--quiet").stdout == ""
