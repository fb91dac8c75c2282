"""The natural terrain of the sample: hills, a coastal terrace, valley floors, bluffs and the sea."""

import numpy as np
from erosion import CELL_SIZE, FlowGraph, Grid, Mask, evolve
from scipy import ndimage

SIZE = 480
# Metres south and east of the north-west corner.
SOUTHING, EASTING = (np.indices((SIZE, SIZE)) + 0.5) * CELL_SIZE


def create_noise(wavelength: float, seed: int) -> Grid:
    """Returns a random field of unit variance, correlated over about `wavelength` metres."""
    white_noise = np.random.RandomState(seed).normal(
        size=(SIZE, SIZE)
    )  # Its stream is fixed across releases.
    field = ndimage.gaussian_filter(white_noise, wavelength / CELL_SIZE / 4, mode="wrap")
    return (field - field.mean()) / field.std()


def blend_minimum(first: Grid, second: Grid, width: float) -> Grid:
    """Returns the minimum, with the crease rounded where the heights are within about `width` metres."""
    return -width * np.logaddexp(-first / width, -second / width)


def measure_distance(mask: Mask) -> Grid:
    return ndimage.distance_transform_edt(~mask) * CELL_SIZE


def measure_inland_distance() -> Grid:
    """Returns about the distance north of the shore, which is negative at sea."""
    southing = np.interp(EASTING, [0, 170, 320, 470, 620, 760, 960], [850, 880, 850, 805, 845, 830, 750])
    return ndimage.gaussian_filter(southing, 18) - SOUTHING + 6 * create_noise(90, 1) + create_noise(22, 2)


def evolve_hills(initial_heights: Grid) -> Grid:
    """Evolves the hills toward a base level 45 m offshore, so that the bluffs truncate their spurs."""
    inland = measure_inland_distance() + 45
    is_sea = inland <= 0
    # Less uplift near the coast leaves lower ground for the road.
    uplift = 0.017 + 0.019 / (1 + np.exp((270 - inland) / 35))
    erodibility = 0.013 * np.exp(0.15 * create_noise(120, 3) + 0.25 * create_noise(16, 4))
    heights = np.where(is_sea, 0, initial_heights * np.clip(inland / 200, 0, 1) * 1.3)
    return evolve(heights, uplift, erodibility, is_sea, [6.0] * 70 + [2.0] * 20 + [1.0] * 10)


def widen_valleys(heights: Grid) -> Grid:
    """Gives the larger streams a flood plain that widens with their area, and a bed cut into it."""
    areas = FlowGraph(heights).accumulate_areas()
    is_stream = (areas > 25_000) & (heights > 0)
    distances, indices = ndimage.distance_transform_edt(~is_stream, CELL_SIZE, return_indices=True)
    distances = ndimage.gaussian_filter(distances, 0.6)
    nearest = tuple(indices)
    bed_heights = ndimage.gaussian_filter(heights[nearest], 2)
    stream_areas = ndimage.gaussian_filter(ndimage.maximum_filter(areas, 3)[nearest], 3)
    half_widths = 0.03 * np.sqrt(np.maximum(stream_areas - 25_000, 0)) * np.exp(0.4 * create_noise(70, 5))
    floor = bed_heights + 0.7 * (1 - np.exp(-((distances / 2.5) ** 2))) + 0.03 * distances
    lowered = blend_minimum(heights, floor + 0.6 * np.maximum(distances - half_widths, 0), 0.3)
    return heights + (lowered - heights) * np.clip(half_widths / 4, 0, 1) * np.clip(3 - distances / 25, 0, 1)


def cut_coast(heights: Grid) -> Grid:
    """Cuts a beach and bluffs. High ground resists the waves, so it forms headlands."""
    inland = measure_inland_distance() + 1.6 * (ndimage.gaussian_filter(heights, 4) - 8)
    beach_width = np.clip(22 - 1.6 * ndimage.gaussian_filter(heights, 10), 3, None)
    bluffs = 0.9 * np.maximum(inland - beach_width + 0.9 * create_noise(9, 6), 0)
    return blend_minimum(heights, ndimage.gaussian_filter(0.06 * inland + bluffs, 0.6), 0.2)


def add_roughness(heights: Grid) -> Grid:
    """Adds soil mounds and survey errors, which are larger on steep ground."""
    slopes = np.hypot(*np.gradient(heights, CELL_SIZE))
    amplitudes = (0.02 + 0.14 * np.minimum(slopes, 0.8)) * np.exp(0.35 * create_noise(110, 7))
    return heights + amplitudes * (create_noise(18, 8) + 0.6 * create_noise(7, 9) + 1.3 * create_noise(2, 10))
