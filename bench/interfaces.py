"""Times each product, file to file, through the command, GDAL, QGIS and Python.

GDAL's programs write with the command's codec. QGIS's start-up and Python's imports are not timed. A
second table has the time from a click of each map tool to its result in the plugin.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import BUILD, THALWEG, Command, get_benchmark_dem, run_once
from osgeo import gdal
from qgis.core import QgsApplication, QgsPointXY, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QEventLoop
from terrains import HELD_OUT_TERRAINS, get_terrain_dem

Product = dict[str, Any]
Options = dict[str, Any]
#: Writes a product of a DEM to a file with the given options, and returns the elapsed seconds.
Interface = Callable[[Product, Path, Options, Path], float]

#: The command's default GeoTIFF options (RasterFormat::set_tiff_defaults).
CREATION_OPTIONS = [
    "TILED=YES",
    "INTERLEAVE=BAND",
    "PHOTOMETRIC=MINISBLACK",
    "BIGTIFF=IF_SAFER",
    "NUM_THREADS=ALL_CPUS",
    "COMPRESS=DEFLATE",
    "ZLEVEL=1",
]
SUN = {"sun-azimuth": 315, "sun-elevation": 20}
WEATHER = {"rain": 50, "wind": 20, "duration": 10, "frame-interval": 5, "runoff": 50, "stage": 2}
RANDOM_CLICK_COUNT = 20
PYTHON_JOB = """
import json, pathlib, sys, time, warnings
import pythalweg
name, dem, options, output_path, seconds_path = sys.argv[1:]
warnings.simplefilter("ignore", pythalweg.Notice)
start = time.perf_counter()
getattr(pythalweg, name)(dem, output=output_path, **json.loads(options))
pathlib.Path(seconds_path).write_text(str(time.perf_counter() - start))
"""


def make_job_options(dem: Path, directory: Path) -> Options:
    """Returns the options that some products require. The point and water level come from the centre cell."""
    dataset = gdal.Open(str(dem))
    middle = dataset.RasterXSize // 2
    points = directory / "points.csv"
    points.write_text(
        "x,y\n{},{}\n".format(*gdal.ApplyGeoTransform(dataset.GetGeoTransform(), middle + 0.5, middle + 0.5))
    )
    level = float(dataset.ReadAsArray(middle, middle, 1, 1)[0, 0]) + 1
    return {**SUN, **WEATHER, "level": level, "points": str(points), "gauges": str(points)}


def time_command(product: Product, dem: Path, options: Options, output_path: Path) -> float:
    return run_once(
        [THALWEG, product["name"], dem, output_path, *(f"--{key}={value}" for key, value in options.items())]
    ).seconds


def time_gdal(product: Product, dem: Path, options: Options, output_path: Path) -> float:
    name = (
        f"THALWEG:{product['name']}"
        + "".join(f',{key}="{value}"' for key, value in options.items())
        + f":{dem}"
    )
    command: Command = [
        "gdal_translate",
        *(argument for option in CREATION_OPTIONS for argument in ("-co", option)),
        name,
        output_path,
    ]
    if product["storage"] == "vector":
        command = ["ogr2ogr", output_path, name]
    return run_once(command, {"GDAL_DRIVER_PATH": str(BUILD / "gdalplugins")}).seconds


def time_python(product: Product, dem: Path, options: Options, output_path: Path) -> float:
    keywords = json.dumps({key.replace("-", "_"): value for key, value in options.items()})
    seconds_path = output_path.with_name("seconds.txt")
    run_once(
        [
            sys.executable,
            "-c",
            PYTHON_JOB,
            product["name"].replace("-", "_"),
            dem,
            keywords,
            output_path,
            seconds_path,
        ],
        {"PYTHONPATH": str(BUILD / "python")},
    )
    return float(seconds_path.read_text())


@contextmanager
def start_qgis() -> Iterator[Interface]:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application = QgsApplication([], False)
    application.initQgis()
    sys.path += [str(Path(application.pkgDataPath(), "python", "plugins")), str(BUILD / "qgis")]
    import processing
    import thalweg

    plugin = thalweg.classFactory(None)
    plugin.initProcessing()

    def time_qgis(product: Product, dem: Path, options: Options, output_path: Path) -> float:
        values = {key.upper().replace("-", "_"): value for key, value in options.items()}
        start = time.perf_counter()
        processing.run(
            "thalweg:" + product["name"].replace("-", ""),
            {"INPUT": str(dem), "OUTPUT": str(output_path), **values},
        )
        return time.perf_counter() - start

    yield time_qgis
    plugin.unload()
    application.exitQgis()


def measure_median_seconds(
    product: Product, dem: Path, interfaces: list[Interface], repeats: int
) -> list[float]:
    """Runs each interface consecutively, because a virtual machine is slow to fault in idle pages again."""
    seconds: list[list[float]] = [[] for _ in interfaces]
    for runs, interface in zip(seconds, interfaces):
        for _ in range(repeats):
            with tempfile.TemporaryDirectory() as directory:
                job = make_job_options(dem, Path(directory))
                options = {
                    option["name"]: job[option["name"]]
                    for option in product["options"]
                    if option["name"] in job
                }
                runs.append(interface(product, dem, options, Path(directory, f"out.{product['extension']}")))
    return [statistics.median(runs) for runs in seconds]


def choose_click_points(dem: Path) -> list[QgsPointXY]:
    """Returns a point on the largest river, and then random points, which lie mostly off the network."""
    with tempfile.TemporaryDirectory() as directory:
        run_once([THALWEG, "area", dem, Path(directory, "area.tif")])
        dataset = gdal.Open(str(Path(directory, "area.tif")))
        areas, transform = dataset.ReadAsArray(), dataset.GetGeoTransform()
        del dataset
    generator = random.Random(1)
    indices = [np.nanargmax(areas), *generator.choices(np.flatnonzero(areas > 0), k=RANDOM_CLICK_COUNT)]
    cells = (divmod(int(index), areas.shape[1]) for index in indices)
    return [QgsPointXY(*gdal.ApplyGeoTransform(transform, column + 0.5, row + 0.5)) for row, column in cells]


def time_clicks(product_name: str, dem: Path, points: list[QgsPointXY]) -> list[float]:
    """Returns the seconds for each point, starting without an engine. QGIS must be running."""
    from thalweg.click_queries import Click, ClickQueries

    project = QgsProject.instance()
    layer = project.addMapLayer(QgsRasterLayer(str(dem), "dem"))
    queries, loop = ClickQueries(project), QEventLoop()
    answers: list[tuple[Any, list[str]]] = []
    queries.finished.connect(lambda *answer: answers.append(answer))
    queries.finished.connect(loop.quit)
    seconds = []
    for point in points:
        start = time.perf_counter()
        queries.submit_click(Click(product_name, point, layer.crs(), {"INPUT": layer.id()}))
        loop.exec()
        seconds.append(time.perf_counter() - start)
        result, messages = answers.pop()
        if result is None:
            raise RuntimeError(f"the click at {point.asWkt()} failed: {messages[0]}")
    queries.shut_down()
    project.clear()
    return seconds


def print_click_table(sizes: list[int], repeats: int) -> None:
    print(
        "| Map tool | Cells | First click (s) | Largest river (s) | Random points: median (s) | Slowest (s) |"
    )
    print("|---|---|---|---|---|---|")
    for size in sorted(sizes):
        dem = get_benchmark_dem(size)
        river_point, *random_points = choose_click_points(dem)
        for name in ("watersheds", "streamlines"):
            first, *seconds = time_clicks(name, dem, [river_point] * (1 + repeats) + random_points)
            river_seconds, random_seconds = seconds[:repeats], seconds[repeats:]
            columns = (
                statistics.median(river_seconds),
                statistics.median(random_seconds),
                max(random_seconds),
            )
            later_clicks = " | ".join(f"{value:.3f}" for value in columns)
            print(f"| `{name}` | {size}² | {first:.2f} | {later_clicks} |", flush=True)


def main() -> None:
    products = json.loads(subprocess.check_output([THALWEG, "describe", "--json"]))["products"]
    names = [product["name"] for product in products]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[256, 4096])
    parser.add_argument("--terrain", choices=HELD_OUT_TERRAINS, help="in place of the benchmark DEM")
    parser.add_argument("--click-sizes", nargs="*", type=int, default=[1024, 4096])
    parser.add_argument("--products", nargs="*", choices=names, default=names, metavar="PRODUCT")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    get_dem = partial(get_terrain_dem, arguments.terrain) if arguments.terrain else get_benchmark_dem
    print("| Product | Cells | Command (s) | GDAL (s) | QGIS (s) | Python (s) |\n|---|---|---|---|---|---|")
    with start_qgis() as time_qgis:
        for product in (entry for entry in products if entry["name"] in arguments.products):
            for size in sorted(arguments.sizes):
                command_seconds, *host_seconds = measure_median_seconds(
                    product,
                    get_dem(size),
                    [time_command, time_gdal, time_qgis, time_python],
                    arguments.repeats,
                )
                host_columns = " | ".join(
                    f"{seconds:.2f} ({seconds / command_seconds - 1:+.0%})" for seconds in host_seconds
                )
                print(
                    f"| `{product['name']}` | {size}² | {command_seconds:.2f} | {host_columns} |", flush=True
                )
        print()
        print_click_table(arguments.click_sizes, arguments.repeats)


if __name__ == "__main__":
    main()
