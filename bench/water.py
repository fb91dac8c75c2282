"""Times storms of 50 mm/h on raw lidar, file to file on the CPU, optionally beside another build."""

import argparse
import statistics
import tempfile
from pathlib import Path

from harness import LIDAR_DIRECTORY, THALWEG, Timing, get_generated_dem, run_once


def time_storm(command: Path, dem: Path, duration: float) -> Timing:
    with tempfile.TemporaryDirectory() as directory:
        storm = ["--rain", "50", "--duration", str(duration), "--device", "cpu"]
        return run_once([command, "water-depth", dem, Path(directory) / "depth.tif", *storm])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="another thalweg command")
    parser.add_argument(
        "--dems", type=Path, nargs="+", help="default: Slovenia and Gabilan, or a generated DEM"
    )
    parser.add_argument("--duration", type=float, default=1800, help="storm duration in seconds")
    arguments = parser.parse_args()
    lidar = [LIDAR_DIRECTORY / name for name in ("slovenia_roads_raw_1m.tif", "gabilan_raw_1m.bil")]
    ratios = []
    for dem in arguments.dems or [path for path in lidar if path.exists()] or [get_generated_dem(1024)]:
        timing = time_storm(THALWEG, dem, arguments.duration)
        print(f"{dem.name}: {timing}", flush=True)
        if arguments.baseline:
            time_storm(arguments.baseline, dem, 1)  # A build may compile its kernels on the first run.
            baseline = time_storm(arguments.baseline, dem, arguments.duration)
            ratios.append(baseline.seconds / timing.seconds)
            print(f"  baseline: {baseline}, {ratios[-1]:.2f} times as long", flush=True)
    if ratios:
        print(f"Geometric mean: {statistics.geometric_mean(ratios):.2f} times as fast")


if __name__ == "__main__":
    main()
