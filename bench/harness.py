"""The DEMs and the command timing that the benchmark scripts share."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import numpy.typing as npt
from osgeo import gdal, osr

gdal.UseExceptions()

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
THALWEG = BUILD / "bin" / "thalweg"
#: Public lidar of Gabilan Mesa (NCALM, via OpenTopography), if it is present next to the checkout.
LIDAR_DIRECTORY = ROOT.parent / "shared" / "dems"
#: Generated DEMs are cached here.
CACHE_DIRECTORY = Path(os.environ.get("THALWEG_BENCH_DIR", Path(tempfile.gettempdir()) / "thalweg-bench"))

Command = Sequence[str | Path]
Heights: TypeAlias = npt.NDArray[np.float32]


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mb: float

    def __add__(self, other: "Timing") -> "Timing":
        seconds, cpu_seconds = self.seconds + other.seconds, self.cpu_seconds + other.cpu_seconds
        return Timing(seconds, cpu_seconds, max(self.peak_mb, other.peak_mb))

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.peak_mb:.0f} MB)"


def run_once(command: Command, env: Mapping[str, str] | None = None) -> Timing:
    """Runs `command` under GNU time, because a direct child would inherit this process's peak memory."""
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        subprocess.run(
            ["time", "-f", "%U %S %M", "-o", usage.name, *map(str, command)],
            env={**os.environ, **(env or {})},
            check=True,
            capture_output=True,
        )
        seconds = time.perf_counter() - start
        user, system, kilobytes = map(float, usage.read().split())
    return Timing(seconds, user + system, kilobytes * 1024 / 1e6)


def time_commands(
    *commands: Command, repeats: int = 3, retries: int = 0, env: Mapping[str, str] | None = None
) -> Timing:
    """Returns the sum of the commands' median times, and their maximum memory.

    Up to `retries` failed runs are repeated and not counted.
    """
    total = Timing(0, 0, 0)
    for command in commands:
        runs: list[Timing] = []
        while len(runs) < repeats:
            try:
                runs.append(run_once(command, env))
            except subprocess.CalledProcessError as error:
                retries -= 1
                if retries < 0:
                    raise RuntimeError(f"{command} failed: {error.stderr.decode()}") from error
        total += Timing(
            statistics.median(run.seconds for run in runs),
            statistics.median(run.cpu_seconds for run in runs),
            max(run.peak_mb for run in runs),
        )
    return total


def is_installed(program: str) -> bool:
    return shutil.which(program) is not None


def read_heights(path: Path) -> Heights:
    dataset = gdal.Open(str(path))
    return np.asarray(dataset.ReadAsArray(), dtype=np.float32)


def save_dem(path: Path, heights: Heights, cell_size: float = 1) -> Path:
    """Writes an uncompressed Float32 GeoTIFF, with NaN stored as the nodata value -9999."""
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), *heights.shape[::-1], 1, gdal.GDT_Float32)
    dataset.SetGeoTransform((500_000, cell_size, 0, 4_400_000, 0, -cell_size))
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(32610)
    dataset.SetSpatialRef(crs)
    dataset.GetRasterBand(1).SetNoDataValue(-9999)
    dataset.GetRasterBand(1).WriteArray(np.nan_to_num(heights, nan=-9999))
    dataset.FlushCache()
    return path


def read_mirrored_heights(source: Path, size: int, tilt_x: float, tilt_y: float) -> Heights:
    source_heights = read_heights(source)
    padding = [(0, max(size - length, 0)) for length in source_heights.shape]
    axis = np.arange(size, dtype=np.float32)
    tiled = np.pad(source_heights, padding, mode="symmetric")[:size, :size]
    return np.asarray(tiled + tilt_x * axis + tilt_y * axis[:, None], dtype=np.float32)


def get_generated_dem(size: int) -> Path:
    """Returns the path of generate_dem's landscape, with 1 m cells and 3 cm of noise."""
    path = CACHE_DIRECTORY / f"generated_{size}.tif"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([BUILD / "bin" / "generate_dem", path, f"--size={size}"], check=True)
    return path


def get_benchmark_dem(size: int) -> Path:
    """Returns the path of the Gabilan lidar, mirrored to `size`, tilted by 10 % and 15 %, with 5 cm of noise.

    If that lidar is missing, returns the generated DEM.
    """
    source = LIDAR_DIRECTORY / "gabilan_filled_1m.tif"
    if not source.exists():
        return get_generated_dem(size)
    path = CACHE_DIRECTORY / f"lidar_{size}.tif"
    if not path.exists():
        noise = np.random.default_rng(size).standard_normal((size, size), dtype=np.float32)
        save_dem(path, read_mirrored_heights(source, size, 0.10, 0.15) + 0.05 * noise)
    return path
