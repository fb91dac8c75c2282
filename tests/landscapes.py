"""Steady-state landscapes from generate_dem, with their true values. See sample_data/README.md."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from helpers import BUILD
from osgeo import gdal


@dataclass(frozen=True)
class Landscape:
    dem_path: Path
    heads_path: Path
    concavity: float
    steepness: float
    upstream_steepness: float
    curvature: float
    heads: np.ndarray  # Rows of x and y.
    knickpoints: np.ndarray  # Rows of x and y.
    channels: np.ndarray  # Records of x, y, elevation, area, chi and downstream.


def read_points(path):
    rows = [line.split(",") for line in Path(path).read_text().splitlines()[1:]]
    return np.array(rows, float).reshape(-1, 2)


def generate_landscape(path="dem.tif", **options):
    """Writes the DEM to `path`. `options` are generate_dem's, such as size=256 or no_diffusion=True."""
    dem_path = Path(path).resolve()
    tables = {
        name: dem_path.with_name(f"{dem_path.stem}_{name}.csv")
        for name in ("heads", "knickpoints", "channels")
    }
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in (options | tables).items()
        if value is not False
    ]
    subprocess.run([BUILD / "bin" / "generate_dem", dem_path, *flags], check=True)
    metadata = gdal.Open(str(dem_path)).GetMetadata()
    return Landscape(
        dem_path=dem_path,
        heads_path=tables["heads"],
        concavity=float(metadata["CONCAVITY"]),
        steepness=float(metadata["STEEPNESS"]),
        upstream_steepness=float(metadata["UPSTREAM_STEEPNESS"]),
        curvature=float(metadata["CURVATURE"]),
        heads=read_points(tables["heads"]),
        knickpoints=read_points(tables["knickpoints"]),
        channels=np.genfromtxt(tables["channels"], delimiter=",", names=True, dtype=None),
    )
