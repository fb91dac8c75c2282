"""The choice of channel heads by the evidence along whole flow paths, on synthetic and mapped streams."""

import numpy as np
import pytest
from helpers import NORTH, WEST, compute_raster, read_features, run_thalweg, write_raster
from osgeo import gdal
from scipy.spatial import KDTree


def add_noise(heights, standard_deviation):
    noise = np.random.default_rng(3).normal(scale=standard_deviation, size=heights.shape)
    return (heights + noise).astype(np.float32)


def compute_heads(heights, cell=1):
    """Returns each head's metres east and south of the north-west corner."""
    run_thalweg("network", write_raster("dem.tif", heights, cell=cell), "network.gpkg", "--overwrite")
    points = [head["geometry"] for head in read_features("network.gpkg", "heads")]
    return [(point.GetX() - WEST, NORTH - point.GetY()) for point in points]


def rasterize_on_dem(vector_path, dem_path):
    mask = gdal.Translate("", str(dem_path), format="MEM", outputType=gdal.GDT_Byte, noData="none")
    mask.GetRasterBand(1).Fill(0)
    gdal.Rasterize(mask, str(vector_path), burnValues=[1])
    return mask.ReadAsArray() == 1


@pytest.mark.parametrize(
    ("site", "tolerance_cells", "min_score"),
    [("hubbard_brook", 5, 0.81), ("andrews_1m", 5, 0.78), ("andrews_10m", 2, 0.82)],
)
def test_f_score_against_mapped_streams(shared, site, tolerance_cells, min_score):
    directory = shared / "truth" / site
    dem = directory / "dem.tif"
    is_surveyed = rasterize_on_dem(directory / "basins.gpkg", dem)
    mapped_cells = np.argwhere(is_surveyed & rasterize_on_dem(directory / "streams.gpkg", dem))
    detected_cells = np.argwhere(is_surveyed & (compute_raster("channels", dem) > 0))
    recall = np.mean(KDTree(detected_cells).query(mapped_cells)[0] <= tolerance_cells)
    precision = np.mean(KDTree(mapped_cells).query(detected_cells)[0] <= tolerance_cells)
    assert 2 / (1 / recall + 1 / precision) >= min_score


@pytest.mark.parametrize(
    ("side_slope", "cell", "noise"),
    [pytest.param(0.6, 2, 0.03, marks=pytest.mark.sanitize), (0.6, 1, 0), (0.3, 1, 0.02), (1, 1, 0.05)],
)
def test_head_is_at_the_apex_of_a_conical_hollow(side_slope, cell, noise):
    y, x = (np.indices((200 // cell, 160 // cell)) + 0.5) * cell
    apex_x, apex_y = 80 + cell / 2, 80
    heights = 100 - 0.05 * np.maximum(y - apex_y, 0)
    heights += side_slope * np.hypot(x - apex_x, np.minimum(y - apex_y, 0))
    [(head_x, head_y)] = compute_heads(add_noise(heights, noise), cell)
    assert np.hypot(head_x - apex_x, head_y - apex_y) <= 7


@pytest.mark.parametrize(("gully_length", "expected_head_count"), [(30, 0), (250, 1)])
def test_only_a_long_gully_starts_a_channel_down_a_smooth_spur(gully_length, expected_head_count):
    row, column = np.indices((700, 101))
    heights = 200 - 0.2 * row - 0.001 * (column - 50) ** 2 * np.clip((row - 40 - gully_length) / 100, 0, 1)
    depth = np.clip(np.minimum(row - 40, 40 + gully_length - row) / 10, 0, 1)
    heights -= depth * np.maximum(1 - abs(column - 50) / 6, 0)
    assert len(compute_heads(heights.astype(np.float32))) == expected_head_count


@pytest.mark.parametrize("cell", [1, 30, 1000])
def test_tributaries_stay_connected_across_a_long_plain(cell):
    row, column = np.indices((900, 81))
    side_height = 0.3 * abs(abs(column - 40) - 20) * np.clip((150 - row) / 50, 0, 1)
    heights = cell * (10 - 0.001 * row + 0.03 * np.maximum(150 - row, 0) + side_height)
    orders = compute_raster("channels", write_raster("dem.tif", heights.astype(np.float32), cell=cell))
    assert np.flatnonzero(orders[50]).tolist() == [20, 60]
    assert (orders[50:] > 0).any(axis=1).all()


def test_shoreline_is_no_evidence_of_a_channel():
    row = np.indices((700, 60))[0]
    heights = 0.1 * np.maximum(660 - row, 0)
    # The long slope gives its foot a large contributing area, and the foot is as concave as a valley.
    assert compute_heads(np.where(row < 660, add_noise(heights, 0.05), 0).astype(np.float32), cell=10) == []


@pytest.mark.parametrize(("degrees", "drop_per_cell"), [(30, 0.1), (30, 0.03), (0, 0.1), (45, 0.2)])
def test_plane_in_whole_metres_has_no_heads(degrees, drop_per_cell):
    row, column = np.indices((400, 400))
    distance = row * np.cos(np.radians(degrees)) + column * np.sin(np.radians(degrees))
    assert compute_heads(np.round(500 - drop_per_cell * distance).astype(np.int16), cell=30) == []


def test_large_river_on_a_plain_is_a_channel_and_sheet_flow_is_not():
    row, column = np.indices((160, 81))
    plane = 200 - 0.5 * row
    assert not compute_raster("channels", write_raster("plane.tif", np.float32(plane), cell=1000)).any()
    # Whole metres hide the valley's curvature, and the mountains beside it set a high reference.
    mountains = np.where(column > 45, 400 + 300 * np.sin(column) * np.sin(row), 0)
    dem = write_raster("plain.tif", np.int16(plane + 0.4 * abs(column - 20) + mountains), cell=1000)
    is_river = compute_raster("area", dem)[:, :30] > 5e8
    assert is_river.sum() > 50
    assert (compute_raster("channels", dem)[:, :30][is_river] > 0).mean() > 0.9
