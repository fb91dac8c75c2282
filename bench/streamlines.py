"""Times tracing on the CPU, file to file, against GRASS r.flow and SAGA's KRA; and writing 1e6 lines."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import (
    LIDAR_DIRECTORY,
    THALWEG,
    Command,
    Heights,
    get_benchmark_dem,
    read_heights,
    run_once,
    time_commands,
)
from osgeo import ogr

COMMON_OPTIONS = ["--device", "cpu", "--overwrite"]


def compare_one_line_per_cell(dem: Path, directory: Path) -> None:
    """All three programs trace a filled DEM. The peers stop at its flats, which Thalweg crosses."""
    filled = directory / "filled.tif"
    run_once([THALWEG, "filled", dem, filled, *COMMON_OPTIONS])
    command: Command = [
        THALWEG,
        "area",
        filled,
        directory / "area.tif",
        "--method=trace",
        "--seeds-per-cell=1",
        *COMMON_OPTIONS,
    ]
    run_once(command)  # The first run on a machine compiles the kernels.
    thalweg_timing = time_commands(command)
    print(f"One line a cell: Thalweg {thalweg_timing}, {thalweg_timing.cpu_seconds:.2f} CPU-s")

    run_once(["grass", "-c", filled, "-e", directory / "grass"])
    grass: Command = ["grass", directory / "grass" / "PERMANENT", "--exec"]
    run_once([*grass, "r.in.gdal", f"input={filled}", "output=z"])
    peers: dict[str, Command] = {
        "GRASS r.flow": [*grass, "r.flow", "elevation=z", "flowaccumulation=a", "flowlength=l"],
        "SAGA KRA": [
            "saga_cmd",
            "ta_hydrology",
            "2",
            "-ELEVATION",
            filled,
            "-FLOW",
            directory / "a.sdat",
            "-METHOD",
            "1",
        ],
    }
    for name, peer_command in peers.items():
        peer = time_commands(peer_command, repeats=1)
        ratio = peer.seconds / thalweg_timing.seconds
        print(f"  {name} {peer}, {peer.cpu_seconds:.2f} CPU-s: {ratio:.1f} times as long")


def time_million_lines(dem: Path, directory: Path, *options: str) -> None:
    output_path = directory / "lines.fgb"
    timing = time_commands(
        [THALWEG, "streamlines", dem, output_path, "--spacing=1", *options, *COMMON_OPTIONS], repeats=1
    )
    dataset = ogr.Open(str(output_path))
    line_count, gigabytes = dataset.GetLayer().GetFeatureCount(), output_path.stat().st_size / 1e9
    print(f"{line_count} lines to FlatGeobuf: {timing}, {gigabytes:.1f} GB on disk")


def measure_convergence(dem: Path, directory: Path) -> None:
    """Prints the relative difference of traced fields from swept ones, on the raw lidar if it exists."""
    lidar = LIDAR_DIRECTORY / "gabilan_raw_1m.bil"
    products = ["specific-area", "mean-length"]

    def compute_fields(*options: str) -> list[Heights]:
        run_once(
            [
                THALWEG,
                "map",
                lidar if lidar.exists() else dem,
                directory / "map",
                "--products",
                ",".join(products),
                *options,
                *COMMON_OPTIONS,
            ]
        )
        return [read_heights(directory / "map" / f"{product}.tif") for product in products]

    swept = compute_fields()
    for seeds_per_cell in (1, 9, 81):
        for product, sweep, traced in zip(
            products, swept, compute_fields("--method=trace", f"--seeds-per-cell={seeds_per_cell}")
        ):
            median, p95 = 100 * np.nanquantile(abs(traced / sweep - 1), [0.5, 0.95])
            print(f"{seeds_per_cell} seeds, {product}: median {median:.1f} %, 95th percentile {p95:.0f} %")


JOBS: dict[str, Callable[[Path, Path], None]] = {
    "line-a-cell": compare_one_line_per_cell,
    "short-lines": lambda dem, directory: time_million_lines(dem, directory, "--max-length=50"),
    "whole-lines": time_million_lines,
    "convergence": measure_convergence,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1024, help="columns and rows of the benchmark DEM")
    parser.add_argument(
        "--jobs",
        nargs="+",
        choices=JOBS,
        default=["line-a-cell", "short-lines"],
        help="whole-lines needs 45 GB of disk",
    )
    arguments = parser.parse_args()
    dem = get_benchmark_dem(arguments.size)
    print(dem.name)
    with tempfile.TemporaryDirectory() as directory:
        for job in arguments.jobs:
            JOBS[job](dem, Path(directory))


if __name__ == "__main__":
    main()
