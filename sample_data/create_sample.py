"""Writes the sample DEM with its road, culverts and gauges. It needs NumPy, SciPy and GDAL.

Usage: python3 create_sample.py GENERATE_DEM OUTPUT_DIRECTORY
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from earthworks import LAKE_LEVEL, build_reservoir, build_road
from erosion import CELL_SIZE, FlowGraph, Grid
from landforms import EASTING, SIZE, SOUTHING, add_roughness, cut_coast, evolve_hills, widen_valleys
from osgeo import gdal, osr

# The north-west corner is an arbitrary position in UTM zone 10 N.
EPSG, WEST, NORTH = 32610, 500_000, 4_400_000
GAUGE_POINTS = {
    "West Fork": (228, 270),
    "North Fork": (558, 150),
    "East Fork": (740, 222),
    "Mill Creek": (482, 620),
    "Heron Creek": (828, 590),
}
PIPE_DIAMETERS = np.array([0.3, 0.45, 0.6, 0.75, 0.9, 1.2, 1.5])


def generate_initial_heights(generator_path: str) -> Grid:
    with tempfile.TemporaryDirectory() as directory:
        path = f"{directory}/dem.tif"
        options = [f"--size={SIZE}", f"--cell={CELL_SIZE}", "--valley-spacing=60", "--seed=7", "--noise=0"]
        subprocess.run([generator_path, path, *options], check=True)
        base_level = 200
        return gdal.Open(path).ReadAsArray().astype(float) - base_level


def select_diameter(area: float) -> float:
    """Returns the smallest pipe that carries 15 mm/h of runoff from `area` m² at 2 m/s."""
    discharge = area * 0.015 / 3600
    return float(PIPE_DIAMETERS[2 * np.pi * PIPE_DIAMETERS**2 / 4 >= discharge][0])


def snap_to_stream(point: tuple[int, int], areas: Grid) -> Grid:
    distances = np.hypot(EASTING - point[0], SOUTHING - point[1])
    is_stream = areas > areas[distances < 25].max() / 2
    cell = np.argmin(np.where(is_stream, distances, np.inf))
    return np.array([EASTING.flat[cell], SOUTHING.flat[cell]])


def write_dem(path: Path, heights: Grid) -> None:
    options = ["COMPRESS=DEFLATE", "PREDICTOR=3", "ZLEVEL=9", f"BLOCKYSIZE={SIZE // 4}"]
    dem = gdal.GetDriverByName("GTiff").Create(str(path), SIZE, SIZE, 1, gdal.GDT_Float32, options)
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(EPSG)
    dem.SetSpatialRef(crs)
    dem.SetGeoTransform((WEST, CELL_SIZE, 0, NORTH, 0, -CELL_SIZE))
    # Steps of 1/256 m leave the low bits zero, which halves the file.
    dem.GetRasterBand(1).WriteArray(np.round(heights * 256) / 256 + 0.0)


def write_features(path: Path, features: list[tuple[Grid, dict[str, Any]]]) -> None:
    """Writes GeoJSON in the DEM's CRS. Each feature is a point or a line's vertices, with its attributes."""
    lines = []
    for points, properties in features:
        coordinates = np.round(points * [1, -1] + [WEST, NORTH], 1).tolist()
        geometry = {"type": "Point" if points.ndim == 1 else "LineString", "coordinates": coordinates}
        lines.append(json.dumps({"type": "Feature", "properties": properties, "geometry": geometry}))
    crs = json.dumps({"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{EPSG}"}})
    path.write_text(
        f'{{"type": "FeatureCollection", "crs": {crs}, "features": [\n' + ",\n".join(lines) + "\n]}\n"
    )


def write_sample(hills: Grid, output_directory: Path) -> None:
    areas = FlowGraph(hills).accumulate_areas()
    heights, is_lake = build_reservoir(add_roughness(cut_coast(widen_valleys(hills))))
    heights, road, culverts = build_road(heights, areas)
    heights += np.random.RandomState(0).normal(scale=0.02, size=heights.shape)
    write_dem(output_directory / "sample_dem.tif", np.where(is_lake, LAKE_LEVEL, np.maximum(heights, 0)))
    road_vertices = road[np.linspace(0, len(road) - 1, 65).astype(int)]
    write_features(output_directory / "sample_road.geojson", [(road_vertices, {"name": "Coast Road"})])
    write_features(
        output_directory / "sample_culverts.geojson",
        [
            (ends, {"name": f"C{number}", "diameter": select_diameter(area)})
            for number, (ends, area) in enumerate(culverts, 1)
        ],
    )
    write_features(
        output_directory / "sample_gauges.geojson",
        [(snap_to_stream(point, areas), {"name": name}) for name, point in GAUGE_POINTS.items()],
    )


if __name__ == "__main__":
    gdal.UseExceptions()
    write_sample(evolve_hills(generate_initial_heights(sys.argv[1])), Path(sys.argv[2]))
