"""Credentials reach no output or message, and directory names only report.json."""

import json
import zipfile
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from helpers import create_valley, read_raster, read_report, run_expecting_error, run_thalweg, write_raster
from numpy.testing import assert_array_equal
from private_server import LOGIN, SECRET, find_files_containing

NAME_FORMATTERS = {
    "query": lambda host, file: f"/vsicurl/http://{host}/{file}?sig={SECRET}",
    "login": lambda host, file: f"/vsicurl/http://{LOGIN}@{host}/{file}",
    "encoded": lambda host, file: (
        "/vsicurl?list_dir=no&url=" + quote(f"http://{host}/{file}?sig={SECRET}", "")
    ),
    "zip": lambda host, file: f"/vsizip/{{/vsicurl/http://{host}/all.zip?sig={SECRET}}}/{file}",
}


@pytest.mark.parametrize("kind", NAME_FORMATTERS)
def test_credentials_reach_no_output_or_message(kind, valley_dem, private_host):
    write_raster("rain.tif", np.full((5, 21), 10.0))
    with zipfile.ZipFile("all.zip", "w") as archive:
        for file in (valley_dem.name, "rain.tif"):
            archive.write(file)
    dem, rain, missing = (
        NAME_FORMATTERS[kind](private_host, file) for file in ("valley.tif", "rain.tif", "no.tif")
    )
    result = run_thalweg(
        "map",
        dem,
        "map",
        "--products=filled,water-depth",
        "--duration=1",
        "--rain",
        rain,
        env={"CPL_DEBUG": "ON"},
    )
    assert_array_equal(read_raster("map/filled.tif"), create_valley(21))
    assert "rain.tif" in read_report("map")["options"]["rain"]
    assert find_files_containing("map", SECRET) == []
    assert SECRET not in result.stdout + result.stderr
    for arguments in ([missing], [valley_dem, "--weights", missing], [valley_dem, "--band", missing]):
        message = run_expecting_error("area", *arguments, "out.tif")
        assert "no.tif" in message
        assert SECRET not in message


@pytest.mark.usefixtures("valley_dem")
@pytest.mark.sanitize
def test_environment_reference_with_qgis_credentials(private_host):
    items = {"ACCESS_KEY_ID": SECRET, "SECRET_ACCESS_KEY": SECRET}
    source = "/vsis3/bucket/valley.tif" + "".join(
        f"|credential:AWS_{key}={value}" for key, value in items.items()
    )
    environment = {
        "AWS_S3_ENDPOINT": private_host,
        "AWS_HTTPS": "NO",
        "AWS_VIRTUAL_HOSTING": "NO",
        "CPL_AWS_EC2_API_ROOT_URL": f"http://{private_host}",
        "THALWEG_INPUT_1": source,
    }
    run_thalweg("map", "env:THALWEG_INPUT_1", "map", "--products=filled", env=environment)
    assert_array_equal(read_raster("map/filled.tif"), create_valley(21))
    assert find_files_containing("map", SECRET) == []
    assert "THALWEG_INPUT_2 is not set" in run_expecting_error("filled", "env:THALWEG_INPUT_2", "out.tif")


def test_only_report_json_holds_directory_names():
    directory = Path("confidential client").resolve()
    directory.mkdir()
    dem = write_raster(directory / "dem.tif", create_valley(21))
    rain = write_raster(directory / "rain.tif", np.full((5, 21), 10.0))
    run_thalweg("map", dem, "map", "--products=water-depth,network", "--duration=1", "--rain", rain)
    report = read_report("map")
    assert report["options"]["rain"] == str(rain)
    assert "--rain rain.tif has no value" in json.dumps(report["notices"])
    assert find_files_containing("map", "confidential") == ["report.json"]
    assert "rain = rain.tif" in Path("map/report.html").read_text()
