"""A small landscape evolution model, in which stream power and diffusion act on every cell."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu

Grid = NDArray[np.float64]
Mask = NDArray[np.bool_]

CELL_SIZE = 2.0
NEIGHBOUR_OFFSETS = [(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]


class FlowGraph:
    """Divides each cell's outflow among its lower neighbours, in proportion to the cube of the slope."""

    def __init__(self, heights: Grid) -> None:
        size = len(heights)
        self.order = np.argsort(heights, axis=None, kind="stable")
        ranks = np.argsort(self.order).reshape(heights.shape)
        padded_heights, padded_ranks = np.pad(heights, 1, constant_values=np.inf), np.pad(ranks, 1)
        links = []
        for row, column in NEIGHBOUR_OFFSETS:
            window = np.s_[1 + row : 1 + row + size, 1 + column : 1 + column + size]
            is_lower = padded_heights[window] < heights
            drops = (heights - padded_heights[window])[is_lower]
            lengths = np.full(drops.shape, CELL_SIZE * np.hypot(row, column))
            links.append((ranks[is_lower], padded_ranks[window][is_lower], lengths, drops / lengths))
        self.donors, self.receivers, self.lengths, slopes = map(np.concatenate, zip(*links, strict=True))
        self.fractions = slopes**3 / np.bincount(self.donors, slopes**3)[self.donors]

    def solve(self, weights: Grid, values: Grid, *, downstream: bool) -> Grid:
        """Solves x = values + W x, where W holds the links' `weights`. Sorted by height, W is triangular."""
        links = sparse.csc_matrix((weights, (self.donors, self.receivers)), (values.size, values.size))
        matrix = sparse.identity(values.size, format="csc") - links
        factors = splu(matrix, "NATURAL", diag_pivot_thresh=0, relax=1, panel_size=1)
        result = np.empty(values.size)
        result[self.order] = factors.solve(values.ravel()[self.order], "T" if downstream else "N")
        return result.reshape(values.shape)

    def accumulate_areas(self) -> Grid:
        size = round(len(self.order) ** 0.5)
        return self.solve(self.fractions, np.full((size, size), CELL_SIZE**2), downstream=True)

    def incise(self, heights: Grid, coefficients: Grid) -> Grid:
        """Takes one implicit step of dz = -`coefficients` * slope."""
        weights = coefficients.ravel()[self.order][self.donors] * self.fractions / self.lengths
        diagonal = 1 + np.bincount(self.donors, weights, heights.size)
        scaled_heights = heights.flatten()
        scaled_heights[self.order] /= diagonal
        return self.solve(
            weights / diagonal[self.donors], scaled_heights.reshape(heights.shape), downstream=False
        )


def evolve(heights: Grid, uplift: Grid, erodibility: Grid, is_sea: Mask, time_steps: list[float]) -> Grid:
    """Integrates dz/dt = uplift + ∇²z - erodibility * area^0.6 * slope, with a diffusivity of 1."""
    for time_step in time_steps:
        # The graph precedes the diffusion, which would dam narrow valleys.
        graph = FlowGraph(heights)
        diffused = ndimage.gaussian_filter(heights, np.sqrt(2 * time_step) / CELL_SIZE) + time_step * uplift
        coefficients = time_step * erodibility * graph.accumulate_areas() ** 0.6
        is_pit = (heights <= ndimage.minimum_filter(heights, 3)) & ~is_sea
        heights = graph.incise(np.where(is_sea, 0, np.where(is_pit, heights + 0.01, diffused)), coefficients)
    return heights
