"""Times sky view, shadows and viewsheds on the CPU, file to file, against SAGA and gdal_viewshed."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import (
    LIDAR_DIRECTORY,
    THALWEG,
    Command,
    Timing,
    get_generated_dem,
    read_heights,
    run_once,
    time_commands,
)
from osgeo import gdal


def time_thalweg(product: str, dem: Path, output_path: Path, *options: str | Path) -> Timing:
    command: Command = [THALWEG, product, dem, output_path, "--device", "cpu", "--overwrite", *options]
    run_once(command)  # The first run on a machine compiles the kernels.
    return time_commands(command)


def print_comparison(job: str, thalweg: Timing, peer_name: str, peer: Timing) -> None:
    print(f"{job}: Thalweg {thalweg}, {peer_name} {peer}, {peer.seconds / thalweg.seconds:.1f} times as fast")


def compare_sky_view(dem: Path, directory: Path) -> None:
    saga: Command = ["saga_cmd", "ta_lighting", "3", "-DEM", dem, "-SVF", directory / "saga.sdat"]
    print_comparison(
        "Sky view, 16 azimuths",
        time_thalweg("sky-view", dem, directory / "sky.tif", "--kind", "radiative"),
        "SAGA",
        time_commands([*saga, "-NDIRS", "16", "-RADIUS", "10000", "-METHOD", "0"], repeats=1),
    )


def compare_shadow(dem: Path, directory: Path) -> None:
    saga: Command = ["saga_cmd", "ta_lighting", "0", "-ELEVATION", dem, "-SHADE", directory / "saga.sdat"]
    for elevation in ("45", "15"):
        print_comparison(
            f"Shadow, sun {elevation} degrees high",
            time_thalweg(
                "shadow", dem, directory / "shadow.tif", "--sun-azimuth", "315", "--sun-elevation", elevation
            ),
            "SAGA",
            time_commands([*saga, "-METHOD", "2", "-AZIMUTH", "315", "-DECLINATION", elevation]),
        )


def compare_viewshed(dem: Path, directory: Path) -> None:
    heights = read_heights(dem)
    transform = gdal.Open(str(dem)).GetGeoTransform()
    cells = np.random.default_rng(1).integers(heights.shape, size=(100, 2))
    observers = [gdal.ApplyGeoTransform(transform, column + 0.5, row + 0.5) for row, column in cells]
    points = directory / "observers.csv"
    points.write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in observers))
    commands: list[Command] = [
        ["gdal_viewshed", "-ox", str(x), "-oy", str(y), dem, directory / f"gdal_{index}.tif"]
        for index, (x, y) in enumerate(observers)
    ]
    print_comparison(
        "100 viewsheds",
        time_thalweg("viewshed", dem, directory / "seen.tif", "--points", points),
        "gdal_viewshed",
        time_commands(*commands, repeats=1),
    )


JOBS: dict[str, Callable[[Path, Path], None]] = {
    "sky-view": compare_sky_view,
    "shadow": compare_shadow,
    "viewshed": compare_viewshed,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--dem", type=Path, help="a DEM without nodata; by default Gabilan, or else a generated one"
    )
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    arguments = parser.parse_args()
    gabilan = LIDAR_DIRECTORY / "gabilan_filled_1m.tif"
    dem = arguments.dem or (gabilan if gabilan.exists() else get_generated_dem(1024))
    print(dem.name)
    with tempfile.TemporaryDirectory() as directory:
        for job in arguments.jobs:
            JOBS[job](dem, Path(directory))


if __name__ == "__main__":
    main()
