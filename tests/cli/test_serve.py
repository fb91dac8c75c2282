"""`thalweg serve` answers queries as the command does, and reuses its stages between them."""

import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    THALWEG,
    create_rough_hills,
    create_valley,
    get_cell_centre,
    read_features,
    run_thalweg,
    write_features,
    write_raster,
)
from osgeo import gdal


class Server:
    def __init__(self, process):
        self.process = process
        self.stages = set()

    def send_line(self, line):
        """Returns the last event of the answer, and sets `stages` to those that ran."""
        print(line, file=self.process.stdin, flush=True)
        self.stages = set()
        for event in map(json.loads, self.process.stdout):
            if "layers" in event or "error" in event:
                return event
            self.stages.add(event.get("stage"))
        pytest.fail("the server exited without an answer")

    def send_query(self, dem, product, point, **options):
        request = {"dem": str(dem), "product": product, "point": list(point), "options": options}
        return self.send_line(json.dumps(request))

    def query_feature(self, *arguments, **options):
        (layer,) = self.send_query(*arguments, **options)["layers"]
        (feature,) = layer["features"]
        names = [field["name"] for field in layer["fields"]]
        return {**dict(zip(names, feature["values"])), "geometry": bytes.fromhex(feature["geometry"])}


@pytest.fixture
def server(enter_temporary_directory):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([THALWEG, "serve"], text=True, **pipes) as process:
        yield Server(process)


def compute_feature(dem, product, point, *options, crs="EPSG:32633"):
    Path("point.gpkg").unlink(missing_ok=True)
    write_features("point.gpkg", ["POINT ({!r} {!r})".format(*point)], crs=crs)
    run_thalweg(product, dem, "result.gpkg", "--overwrite", "--points", "point.gpkg", *options)
    (feature,) = read_features("result.gpkg", product)
    return {**feature, "geometry": bytes(feature["geometry"].ExportToIsoWkb(1))}


@pytest.mark.sanitize
def test_answers_match_the_command_and_reuse_the_stages(server, valley_dem):
    server.query_feature(valley_dem, "watersheds", get_cell_centre(10, 5))
    assert {"flow field", "channel catchments"} <= server.stages
    for product, point in [("streamlines", get_cell_centre(3, 4)), ("watersheds", get_cell_centre(10, 18))]:
        assert server.query_feature(valley_dem, product, point) == compute_feature(valley_dem, product, point)
        assert server.stages <= {"starting", f"writing {product}", "finishing", None}


@pytest.mark.parametrize(
    ("crs", "transform"), [("EPSG:32633", None), ("EPSG:4326", (15, 2e-5, 0, 60, 0, -2e-5))]
)
def test_catchments_off_the_network_match_a_sweep_of_the_whole_grid(server, crs, transform):
    """A job in memory sweeps only a window around them, and a tiled job sweeps every cell."""
    heights = create_rough_hills(320, 260)
    row, column = np.indices(heights.shape)
    is_pond = np.hypot(row - 60, column - 190) < 14
    heights[is_pond] = heights[is_pond].min() - 0.5
    dem = write_raster("dem.tif", heights, crs=crs, transform=transform)
    transform = gdal.Open(str(dem)).GetGeoTransform()
    random_cells = np.random.default_rng(2).integers(0, 240, (3, 2)).tolist()
    areas = []
    for x, y in [(190, 60), (0, 150), (111, 130), *random_cells]:
        point = gdal.ApplyGeoTransform(transform, x + 0.5, y + 0.5)
        actual = server.query_feature(dem, "watersheds", point, snap=3, **{"channel-area": 8000})
        options = ["--snap=3", "--channel-area=8000", "--tile-rows=128"]
        assert actual == compute_feature(dem, "watersheds", point, *options, crs=crs)
        areas.append(actual["area_m2"])
    assert any(50 < area < 8000 for area in areas)


def test_a_changed_dem_or_option_changes_the_answer(server, valley_dem):
    point = get_cell_centre(10, 2)
    assert server.query_feature(valley_dem, "streamlines", point)["length_m"] == pytest.approx(18.5, rel=0.01)
    shortened = server.query_feature(valley_dem, "streamlines", point, **{"max-length": 5})
    assert shortened["length_m"] == pytest.approx(5)
    assert "flow field" not in server.stages
    drop_m = server.query_feature(valley_dem, "streamlines", point)["drop_m"]
    in_feet = server.query_feature(valley_dem, "streamlines", point, **{"z-unit": "ft"})
    assert in_feet["drop_m"] == pytest.approx(0.3048 * drop_m, rel=1e-4)
    write_raster(valley_dem, create_valley(21)[::-1].copy())
    flipped = server.query_feature(valley_dem, "streamlines", point, **{"z-unit": "ft"})
    assert flipped["length_m"] == pytest.approx(2.5, rel=0.01)


def test_an_invalid_query_gets_an_error_and_keeps_the_stages(server, valley_dem):
    point = get_cell_centre(10, 18)
    expected = server.query_feature(valley_dem, "watersheds", point)
    for line in ("", "[1]", '{"dem": "secret"', '{"dem": "a", "product": "area", "point": [1]}'):
        error = server.send_line(line)["error"]
        assert "JSON object" in error
        assert "secret" not in error
    assert "the point lies off the DEM" in server.send_query(valley_dem, "watersheds", (0, 0))["error"]
    assert server.send_query(valley_dem, "watersheds", point, snap=-1)["option"] == "snap"
    assert "raster" in server.send_query(valley_dem, "area", point)["error"]
    assert server.query_feature(valley_dem, "watersheds", point) == expected
    assert "flow field" not in server.stages
    assert "missing.tif" in server.send_query("missing.tif", "watersheds", point)["error"]


def test_server_exits_at_the_end_of_its_input(server, valley_dem):
    server.query_feature(valley_dem, "streamlines", get_cell_centre(3, 4))
    server.process.stdin.close()
    assert server.process.wait(60) == 0


def test_a_signal_ends_an_idle_server(server, valley_dem):
    server.query_feature(valley_dem, "streamlines", get_cell_centre(3, 4))
    server.process.terminate()
    assert server.process.wait(60) in (130, -signal.SIGTERM)
