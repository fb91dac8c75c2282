"""Compares channel steepness on Big Tujunga with that of TopoToolbox, in values and in time.

Usage: profiles.py [PYTHON], where PYTHON is an interpreter that has `topotoolbox` from PyPI.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import ROOT, THALWEG, run_once, time_commands
from osgeo import gdal, ogr
from scipy.spatial import KDTree
from scipy.stats import spearmanr

#: SRTM of the San Gabriel Mountains, from TopoToolbox's example DEMs.
DEM = ROOT.parent / "shared" / "truth" / "big_tujunga" / "dem.tif"
CHANNEL_AREA = 1_000_000
REPEAT_COUNT = 5

#: Writes ksn as a raster, and prints the seconds that took after the imports.
TOPOTOOLBOX_PROGRAM = """
import sys, time
import numpy as np
import topotoolbox

dem_path, output_path, channel_area = sys.argv[1:]
start = time.perf_counter()
dem = topotoolbox.read_tif(dem_path)
flow = topotoolbox.FlowObject(dem)
streams = topotoolbox.StreamObject(flow, units="m2", threshold=float(channel_area))
values = np.full(dem.shape, np.nan, np.float32)
values[streams.node_indices] = streams.ksn(dem, flow.flow_accumulation(), impose=True, theta=0.45)
topotoolbox.write_tif(dem.duplicate_with_new_data(values), output_path)
print(time.perf_counter() - start)
"""


def compare_segments(network_path: Path, reference_path: Path) -> str:
    """Compares each reach's steepness with the mean of the reference's cells within 1.5 cells of it."""
    reference = gdal.Open(str(reference_path))
    west, cell_size, _, north, _, _ = reference.GetGeoTransform()
    values = reference.ReadAsArray()
    rows, columns = np.nonzero(np.isfinite(values))
    network = ogr.Open(str(network_path))
    steepness, vertices, reach_indices = [], [], []
    for index, reach in enumerate(network.GetLayer("reaches")):
        steepness.append(reach["steepness"])
        # The last vertex belongs to the next reach.
        points = reach.geometry().GetPoints()[:-1]
        vertices += [point[:2] for point in points]
        reach_indices += [index] * len(points)
    centres = np.column_stack([west + (columns + 0.5) * cell_size, north - (rows + 0.5) * cell_size])
    distances, nearest = KDTree(vertices).query(centres)
    is_near = distances <= 1.5 * cell_size
    labels = np.array(reach_indices)[nearest[is_near]]
    counts = np.bincount(labels, minlength=len(steepness))
    sums = np.bincount(labels, values[rows, columns][is_near], minlength=len(steepness))
    actual, expected = np.array(steepness)[counts > 0], sums[counts > 0] / counts[counts > 0]
    return (
        f"rank correlation {spearmanr(actual, expected)[0]:.3f} over {len(actual)} of {len(steepness)} "
        f"segments; median {np.median(actual):.1f} against {np.median(expected):.1f}"
    )


def main() -> None:
    python = sys.argv[1] if len(sys.argv) > 1 else sys.executable
    if not DEM.exists() or subprocess.run([python, "-c", "import topotoolbox"], check=False).returncode:
        sys.exit(f"this comparison needs {DEM}, and topotoolbox in {python}")
    with tempfile.TemporaryDirectory() as directory:
        reference_path, network_path = Path(directory, "reference.tif"), Path(directory, "network.gpkg")
        peer_command = [python, "-c", TOPOTOOLBOX_PROGRAM, str(DEM), str(reference_path), str(CHANNEL_AREA)]
        peer_seconds = statistics.median(
            float(subprocess.check_output(peer_command)) for _ in range(REPEAT_COUNT)
        )
        options = [f"--channel-area={CHANNEL_AREA}", "--overwrite"]
        for length in (500, 1000):
            run_once([THALWEG, "network", DEM, network_path, *options, f"--segment-length={length}"])
            print(f"Segments of up to {length} m: {compare_segments(network_path, reference_path)}")
        timing = time_commands(
            [THALWEG, "steepness", DEM, Path(directory, "steepness.tif"), *options], repeats=REPEAT_COUNT
        )
        print(f"Thalweg, whole command: {timing}")
        ratio = peer_seconds / timing.seconds
        print(f"TopoToolbox, without imports: {peer_seconds:.2f} s, {ratio:.1f} times as long")
        print(f"TopoToolbox, whole command: {run_once(peer_command)}")


if __name__ == "__main__":
    main()
