"""Times bench_storm's storm in GeoSWE, from PyPI, on a GPU.

python3 bench/geoswe_storm.py HEIGHTS    # the file that bench_storm writes
"""

import math
import sys
import time

import numpy as np
import numpy.typing as npt
from geoswe import Config, Mesh2D, RainfallForcing, Solver2D


def simulate_storm(bed: npt.NDArray[np.float32], duration: float) -> str:
    rain = RainfallForcing(time_s=[0, 3600], rate_mm_h=[50, 0])
    config = Config(friction="manning", bc_x="fall", bc_y="fall", rainfall_forcing=rain)
    mesh = Mesh2D(nx=bed.shape[0], ny=bed.shape[1], dx=1.0, dy=1.0)
    solver = Solver2D(mesh, config, np.zeros((3, *bed.shape), np.float32), bed)
    solver.set_manning(np.full(bed.shape, 0.03, np.float32))
    start = time.perf_counter()
    step_count = solver.run(t_end=duration)
    depths = solver.max_depth()
    seconds = time.perf_counter() - start
    return f"GeoSWE: {seconds:.2f} s, {step_count} steps, {np.count_nonzero(depths > 0.05)} cells over 5 cm"


def main(heights_path: str) -> None:
    heights = np.fromfile(heights_path, np.float32)
    bed = heights.reshape(math.isqrt(heights.size), -1)
    simulate_storm(bed, 5)  # This compiles the kernels.
    print(simulate_storm(bed, 1800))


if __name__ == "__main__":
    main(*sys.argv[1:])
