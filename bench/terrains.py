"""Benchmark DEMs that were not used for tuning, and worst cases for drainage algorithms."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from harness import (
    CACHE_DIRECTORY,
    LIDAR_DIRECTORY,
    get_generated_dem,
    read_heights,
    read_mirrored_heights,
    save_dem,
)

Terrain = Callable[[int], npt.NDArray[Any]]


def read_lidar(name: str, size: int, tilt: float) -> npt.NDArray[Any]:
    """Returns the public DEM `name`, mirrored and tilted, or the generated DEM if it is missing."""
    return (
        read_mirrored_heights(LIDAR_DIRECTORY / name, size, tilt, tilt)
        if (LIDAR_DIRECTORY / name).exists()
        else read_heights(get_generated_dem(size))
    )


def make_ragged_mask(size: int) -> npt.NDArray[Any]:
    """Returns heights with a lobed nodata boundary and nodata holes. About half of the cells have data."""
    y, x = np.indices((size, size)) - size / 2
    outside = np.hypot(x, y) > size * (0.4 + 0.08 * np.sin(23 * np.arctan2(y, x)))
    return np.where(
        outside | (np.sin(x / 37) * np.sin(y / 29) > 0.97), np.nan, read_heights(get_generated_dem(size))
    )


def make_spiral(size: int) -> npt.NDArray[Any]:
    """Returns a spiral channel that descends from the centre to the edge, between walls one cell thick."""
    y, x = np.indices((size, size))
    ring = np.minimum(np.minimum(x, size - 1 - x), np.minimum(y, size - 1 - y))
    side, u, v = size - 1 - 2 * ring, x - ring, y - ring
    outer_path_length = (size**2 - (side + 1) ** 2) / 2
    is_gate, is_dam = (u == 0) & (v == np.where(ring == 0, 1, 2)), (u == 0) & (v == 1)
    channel_height = outer_path_length + 1 + np.where(is_gate, 0, np.where(u >= v, u + v, 4 * side - u - v))
    return np.where(np.where(ring % 2 == 0, ~is_gate, is_dam), size**2, channel_height)


def make_nested_bowls(size: int) -> npt.NDArray[Any]:
    y, x = np.indices((size, size))
    wavelengths = [16 * 4**level for level in range(6) if 16 * 4**level <= size]
    return 100 + 0.1 * np.sum(
        [
            np.hypot(x % wavelength - wavelength / 2, y % wavelength - wavelength / 2)
            for wavelength in wavelengths
        ],
        axis=0,
    )


HELD_OUT_TERRAINS: dict[str, Terrain] = {
    "farmland lidar": lambda size: read_lidar("slovenia_roads_raw_1m.tif", size, 0.02),
    "integer flats": lambda size: np.round(read_lidar("gabilan_filled_1m.tif", size, 0.05)),
    "ragged mask": make_ragged_mask,
    "forest lidar": lambda size: read_lidar("../truth/sweden_culverts/dem.tif", size, 0.02),
}
WORST_CASE_TERRAINS: dict[str, Terrain] = {
    "white noise": lambda size: 100 + 10 * np.random.default_rng(1).random((size, size)),
    "one flat": lambda size: np.full((size, size), 100),
    "spiral": make_spiral,
    "checkerboard": lambda size: 100 + np.indices((size, size)).sum(axis=0) % 2,
    "nested bowls": make_nested_bowls,
}


def get_terrain_dem(name: str, size: int) -> Path:
    path = CACHE_DIRECTORY / f"{name.replace(' ', '_')}_{size}.tif"
    return (
        path
        if path.exists()
        else save_dem(path, {**HELD_OUT_TERRAINS, **WORST_CASE_TERRAINS}[name](size).astype(np.float32))
    )
