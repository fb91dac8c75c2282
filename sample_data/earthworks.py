"""The sample's dam, lake and road. Points are metres east and south of the north-west corner."""

import numpy as np
from erosion import CELL_SIZE, Grid, Mask
from landforms import EASTING, SOUTHING
from scipy import ndimage
from scipy.interpolate import CubicSpline
from scipy.signal import find_peaks
from scipy.spatial import KDTree

LAKE_LEVEL = 11.5
LAKE_POINT = (440, 470)
DAM_POINTS = [(370, 508), (440, 506), (525, 478)]
SPILLWAY_POINTS = [(420, 484), (411, 503), (414, 524), (436, 548)]
ROAD_POINTS = [
    (0, 742),
    (130, 728),
    (270, 762),
    (380, 716),
    (470, 722),
    (560, 738),
    (670, 742),
    (800, 702),
    (960, 684),
]
ROAD_HALF_WIDTH = 4.0
SIDE_SLOPE = 0.6


class Alignment:
    """A smooth line through `points`, with a vertex about every metre."""

    def __init__(self, points: list[tuple[int, int]]) -> None:
        chainages = np.r_[0, np.cumsum(np.hypot(*np.diff(points, axis=0).T))]
        spline = CubicSpline(chainages, points, bc_type="natural")
        self.vertices = spline(np.linspace(0, chainages[-1], round(chainages[-1]) + 1))
        self.distances, self.nearest_indices = KDTree(self.vertices).query(np.dstack([EASTING, SOUTHING]))

    def sample(self, grid: Grid) -> Grid:
        return ndimage.map_coordinates(grid, self.vertices.T[::-1] / CELL_SIZE - 0.5, order=1, mode="nearest")

    def fill(self, heights: Grid, profile: Grid, half_width: float) -> Grid:
        offsets = SIDE_SLOPE * np.maximum(self.distances - half_width, 0)
        return np.maximum(heights, profile[self.nearest_indices] - offsets)

    def cut(self, heights: Grid, profile: Grid, half_width: float) -> Grid:
        offsets = 1.4 * SIDE_SLOPE * np.maximum(self.distances - half_width, 0)
        return np.minimum(heights, profile[self.nearest_indices] + offsets)


def find_cell(point: Grid) -> tuple[int, int]:
    return int(point[1] / CELL_SIZE), int(point[0] / CELL_SIZE)


def build_reservoir(heights: Grid) -> tuple[Grid, Mask]:
    """Returns the heights with an earth dam and its spillway, and the cells of the lake."""
    dam = Alignment(DAM_POINTS)
    heights = dam.fill(heights, np.full(len(dam.vertices), LAKE_LEVEL + 1.8), 2.5)
    labels, _ = ndimage.label(heights < LAKE_LEVEL)
    spillway = Alignment(SPILLWAY_POINTS)
    profile = np.interp(
        np.linspace(0, 1, len(spillway.vertices)),
        [0.3, 0.45, 1],
        [LAKE_LEVEL, LAKE_LEVEL - 0.4, spillway.sample(heights)[-1]],
    )
    return spillway.cut(heights, profile, 2), labels == labels[find_cell(np.array(LAKE_POINT))]


def build_road(heights: Grid, areas: Grid) -> tuple[Grid, Grid, list[tuple[Grid, float]]]:
    """Returns the heights with the road, its centre line, and each culvert's ends and contributing area."""
    road = Alignment(ROAD_POINTS)
    ground = road.sample(heights)
    stream_areas = road.sample(ndimage.maximum_filter(areas, 2))
    crossing_indices, _ = find_peaks(stream_areas, height=5000, distance=50)
    profile = ndimage.gaussian_filter1d(ground, 30, mode="nearest")
    for index in crossing_indices:
        profile = np.maximum(profile, ground[index] + 2.6 - 0.02 * abs(np.arange(len(ground)) - index))
    profile = ndimage.gaussian_filter1d(profile, 15, mode="nearest")
    graded = road.fill(road.cut(heights, profile - 0.4, ROAD_HALF_WIDTH + 2), profile, ROAD_HALF_WIDTH)
    is_uncovered = (graded - heights < 0.01) & (road.distances > ROAD_HALF_WIDTH + 2)
    sides = np.sign(SOUTHING - road.vertices[road.nearest_indices, 1])

    def find_toe(crossing: Grid, side: int) -> Grid:
        """Returns the nearest point of the stream that the embankment does not cover, on one side."""
        is_stream = areas > 0.5 * ndimage.maximum_filter(areas, 5)[find_cell(crossing)]
        points = np.dstack([EASTING, SOUTHING])[is_uncovered & is_stream & (sides == side)]
        return points[np.argmin(np.hypot(*(points - crossing).T))]

    culverts = [
        (np.array([find_toe(road.vertices[index], side) for side in (-1, 1)]), stream_areas[index])
        for index in crossing_indices
    ]
    return graded, road.vertices, culverts
