"""Invariants of every product on random terrain, grids and options. THALWEG_SEEDS sets the seed count."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from helpers import NORTH, WEST, read_raster, run_thalweg, write_features, write_raster
from numpy.testing import assert_array_equal
from osgeo import gdal

pytestmark = pytest.mark.sanitize

SHAPES = [(1, 1), (1, 37), (41, 1), (2, 2), (16, 17), (33, 130)]
GRIDS = [
    ("EPSG:32633", (WEST, 1, 0, NORTH, 0, -1)),
    ("EPSG:32633", (WEST, 1.6, 1.8, NORTH, 1.2, -2.4)),
    ("EPSG:4326", (10, 1 / 3600, 0, 60, 0, -1 / 3600)),
    ("EPSG:2229", (6_500_000, 10, 0, 1_800_000, 0, -10)),
    ("EPSG:3413", (0, 500, 0, -3_000_000, 0, -500)),
]
OPTIONAL_VALUES = {
    "holes": ["sink"],
    "closed-basin-runoff": [0, 0.01],
    "keep-deeper-than": [0, 0.5],
    "bank-width": [0, 5],
    "sea-level": [0],
    "channel-area": [1, 50],
    "segment-length": [5],
}
REQUIRED_OPTIONS = [
    "--points",
    "points.gpkg",
    "--gauges",
    "points.gpkg",
    "--rain",
    50,
    "--wind",
    10,
    "--runoff",
    50,
    "--duration",
    5,
    "--sun-azimuth",
    200,
    "--sun-elevation",
    20,
]


def create_random_terrain(random, shape):
    """Returns heights, and a mask of the cells that are to be nodata."""
    row, column = np.indices(shape)
    heights = random.choice([0, 0.02, 0.3]) * (row + 2 * abs(column - shape[1] / 2))
    heights = heights + random.choice([0, 0.05, 3]) * random.random(shape) + random.choice([0, -1, 2000])
    if random.random() < 0.3:
        heights = np.round(heights)
    is_nodata = random.random(shape) < random.choice([0, 0.03, 0.5])
    # The input point is in the middle cell, which must therefore have data and be above sea level.
    is_nodata[shape[0] // 2, shape[1] // 2] = False
    heights[shape[0] // 2, shape[1] // 2] += 0.125
    return heights.astype(random.choice(["f4", "f8"])), is_nodata


@pytest.mark.parametrize("seed", range(int(os.environ.get("THALWEG_SEEDS", "10"))))
def test_every_product_keeps_its_invariants_on_random_terrain(seed, catalogue):
    random = np.random.default_rng(seed)
    shape = SHAPES[seed] if seed < len(SHAPES) else tuple(random.integers(1, 70, 2).tolist())
    heights, is_nodata = create_random_terrain(random, shape)
    crs, transform = GRIDS[seed % len(GRIDS)]
    x, y = gdal.ApplyGeoTransform(transform, shape[1] // 2 + 0.5, shape[0] // 2 + 0.5)
    write_features("points.gpkg", [f"POINT({x} {y})"], crs=crs)
    options = ["--products", "all", *REQUIRED_OPTIONS, "--level", heights[~is_nodata].max() + 1]
    for name, values in OPTIONAL_VALUES.items():
        if random.random() < 0.4:
            options += [f"--{name}", random.choice(values)]
    # The sea floods the lowest ground, but not the input point.
    if "--sea-level" in options:
        point_height = heights[shape[0] // 2, shape[1] // 2]  # In metres or feet.
        options[options.index("--sea-level") + 1] = min(point_height, 0.3048 * point_height) - 0.0625

    write_raster("dem.tif", np.where(is_nodata, np.nan, heights), crs=crs, transform=transform)
    run_thalweg("map", "dem.tif", "north-up", *options)
    report = json.loads(Path("north-up/report.json").read_text())
    assert report["area_drained_m2"] == pytest.approx(report["area_total_m2"], rel=1e-6)
    assert (read_raster("north-up/filled.tif") >= heights)[~is_nodata].all()
    assert (read_raster("north-up/area.tif") > 0)[~is_nodata].all()

    # The same terrain, stored south-up with a mask instead of nodata, must give the same cells.
    west, a, b, north, c, d = transform
    south_up_transform = (west + b * shape[0], a, -b, north + d * shape[0], c, -d)
    write_raster("flipped.tif", heights[::-1], crs=crs, transform=south_up_transform)
    write_raster("mask.tif", (~is_nodata).astype("u1"), crs=crs, transform=transform)
    run_thalweg("map", "flipped.tif", "flipped", "--mask", "mask.tif", *options)

    for product in catalogue["products"]:
        if product["storage"] == "vector" or product["name"] not in report["products"]:
            continue
        values = read_raster(f"north-up/{product['name']}.tif")
        # Nodata within a lake is part of it.
        assert np.isnan(values[..., is_nodata]).all() or product["name"] == "water-bodies", product["name"]
        assert not np.isinf(values).any(), product["name"]
        assert_array_equal(
            read_raster(f"flipped/{product['name']}.tif")[..., ::-1, :], values, product["name"]
        )


def test_products_all_names_each_omitted_product(valley_dem, catalogue):
    result = run_thalweg("map", valley_dem, "map", "--products", "all")
    for product in catalogue["products"]:
        is_written = Path(f"map/{product['name']}.{product['extension']}").exists()
        assert is_written != (f"{product['name']} (--" in result.stderr), product["name"]
