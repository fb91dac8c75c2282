"""The plugin in the QGIS desktop application, on a virtual X display."""

import json
import shutil
from pathlib import Path

from helpers import read_features, run_thalweg
from hosts import assert_same_raster, create_qgis_profile, run_host
from osgeo import gdal


def is_process_running(process_id):
    """An orphan that has exited stays a zombie, with no command line, in a container without an init."""
    try:
        return bool(Path(f"/proc/{process_id}/cmdline").read_bytes())
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_dialogs_and_map_tools_match_the_command(sample_dem, catalogue):
    shutil.copy(sample_dem, "dem.tif")
    xvfb_command = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1280x800x24"]
    qgis_command = [
        "qgis",
        "--nologo",
        "--noversioncheck",
        "--code",
        Path(__file__).with_name("desktop_session.py"),
    ]
    run_host(*xvfb_command, *qgis_command, env={**create_qgis_profile("profile"), "QT_QPA_PLATFORM": "xcb"})
    observations = json.loads(Path("observations.json").read_text())
    assert "failure" not in observations, observations["failure"]

    visible_layers = [name for name, visible in observations["groups"]["Landscape of dem"].items() if visible]
    assert visible_layers == [
        "Outlets",
        "Breaches as features",
        "Water bodies as features",
        "Heads",
        "Confluences",
        "Reaches",
        "Main catchments",
        "Basins as features",
        "Hillshade",
    ]
    red, _, blue = gdal.Open("map.png").ReadAsArray()[:3].astype(int)
    assert ((red == 0x12) & (blue == 0xA8)).sum() > 1000, "the reaches are drawn"
    assert "libpocl" not in observations["libraries"]

    run_thalweg("map", "dem.tif", "command", "--products", "basins,filled")
    assert_same_raster(observations["results"]["BASINS"], "command/basins.tif")
    for row in range(2):
        assert_same_raster(f"batch_{row}.tif", "command/filled.tif")

    assert observations["offers_dem"]
    featured_titles = {
        "Map landscape",
        *(item["title"] for item in catalogue["products"] if item["featured"]),
    }
    assert set(observations["toolbox"][: len(featured_titles)]) == featured_titles
    for product, click in observations["clicks"].items():
        Path("point.csv").write_text("wkt\nPOINT ({!r} {!r})\n".format(*click["point"]))
        run_thalweg(product, "dem.tif", f"{product}.gpkg", "--points", "point.csv")
        (expected,) = read_features(f"{product}.gpkg", product)
        assert {**click["attributes"], "geometry": expected["geometry"]} == expected
        red, green, blue = gdal.Open(f"{product}.png").ReadAsArray()[:3]
        assert ((red == 0xD9) & (green == 0x48) & (blue == 0x0F)).sum() > 150, "the result is drawn"
    assert not is_process_running(observations["engine_id"]), "the engine outlives QGIS"
