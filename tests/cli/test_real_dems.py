"""Compares drainage on third-party DEMs with a reference priority-flood and RichDEM's published cases."""

import heapq
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import compute_raster, read_raster, run_thalweg
from scipy import ndimage

DEM_NAMES = [
    "dems/athens_urban_dsm_1m.tif",
    "dems/gabilan_filled_1m.tif",
    "dems/gabilan_raw_1m.bil",
    "dems/muncie_channel_usft.tif",
    "dems/potholes_raw_1m.tif",
    "dems/pozo_zero_border_5m.tif",
    "dems/rome_latlon_int16_compound.tif",
    "dems/seabed_5m.tif",
    "dems/slovenia_roads_raw_1m.tif",
    "dems/srtm_degrees_no_crs.asc",
    "richdem/garbrecht.asc",
    "richdem/multi_flat.asc",
]


def get_dem_options(name):
    return ["--crs", "EPSG:4326"] if "no_crs" in name else []


def compute_priority_flood(heights):
    """Returns `heights` with depressions filled. The raster's edge and all nodata cells are outlets."""
    padded = np.pad(heights, 1, constant_values=np.nan)
    outside = np.isnan(padded)
    boundary = ndimage.binary_dilation(outside, np.ones((3, 3))) & ~outside
    level, visited, pitch = padded.ravel().tolist(), (outside | boundary).ravel().tolist(), padded.shape[1]
    queue = sorted((level[cell], cell) for cell in np.flatnonzero(boundary).tolist())
    while queue:
        spill_level, cell = heapq.heappop(queue)
        for offset in (-pitch - 1, -pitch, -pitch + 1, -1, 1, pitch - 1, pitch, pitch + 1):
            if not visited[neighbour := cell + offset]:
                visited[neighbour] = True
                level[neighbour] = max(level[neighbour], spill_level)
                heapq.heappush(queue, (level[neighbour], neighbour))
    return np.reshape(level, padded.shape)[1:-1, 1:-1]


@pytest.mark.parametrize("name", DEM_NAMES)
def test_filled_equals_reference_priority_flood(shared, name):
    filled = compute_raster("filled", shared / name, "--holes", "sink", *get_dem_options(name))
    heights = read_raster(shared / name)
    is_nodata = (heights < -1e30) | ((heights == 0) & ("zero_border" in name))
    np.testing.assert_array_equal(filled, compute_priority_flood(np.where(is_nodata, np.nan, heights)))


def test_nested_depressions_fill_as_published(shared):
    directory = shared / "richdem"
    expected = read_raster(directory / "depressions_filled.asc")
    np.testing.assert_array_equal(compute_raster("filled", directory / "depressions.asc"), expected)


@pytest.mark.parametrize("name", DEM_NAMES)
def test_drained_area_equals_total_area(shared, name):
    """A cycle in the flow graph would make the sweep fail."""
    run_thalweg("map", shared / name, "map", *get_dem_options(name))
    report = json.loads(Path("map/report.json").read_text())
    assert report["area_drained_m2"] == pytest.approx(report["area_total_m2"], rel=1e-6)
    assert np.nanmin(read_raster("map/area.tif")) > 0


def test_bank_width_routes_a_lidar_stream_under_its_bridges(shared):
    def compute_areas_below_bridges(*options):
        area = compute_raster("area", shared / "dems/slovenia_roads_raw_1m.tif", *options)
        cells = [(420, 497), (500, 475), (620, 448), (680, 418), (730, 401)]
        return [area[row, column - 8 : column + 8].sum() for row, column in cells]

    assert min(compute_areas_below_bridges()) > 100_000
    assert min(compute_areas_below_bridges("--bank-width", 0)) < 10_000
