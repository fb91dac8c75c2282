"""Times ponding, the catchment table and longest paths, with WhiteboxTools if it is on the PATH."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from harness import THALWEG, Timing, get_benchmark_dem, is_installed, read_heights, time_commands
from landscape import WHITEBOX_RETRIES, make_whitebox_commands
from osgeo import gdal

POINT_COUNT = 10_000
#: Whitebox traces a path only within the land between nested points, so the paths are compared on fewer.
PATH_POINT_COUNT = 100
#: Square metres. Points on streams of this size are nested many deep.
MIN_POINT_AREA = 10_000


def write_stream_points(area_path: Path, points_path: Path, count: int) -> None:
    rows, columns = np.nonzero(read_heights(area_path) >= MIN_POINT_AREA)
    indices = np.random.default_rng(1).choice(len(rows), min(count, len(rows)), replace=False)
    west, width, _, north, _, height = gdal.Open(str(area_path)).GetGeoTransform()
    points = np.column_stack(
        [west + (columns[indices] + 0.5) * width, north + (rows[indices] + 0.5) * height]
    )
    np.savetxt(points_path, points, fmt="%.2f", delimiter=",", header="x,y", comments="")


def time_whitebox_paths(dem: Path, points_path: Path, repeats: int) -> tuple[Timing, Timing]:
    """Returns the times of Whitebox's chains for a raster of lengths, and for the lines of catchments."""
    directory = points_path.parent
    (directory / "dem.tif").symlink_to(dem)
    coordinates = ["X_POSSIBLE_NAMES=x", "Y_POSSIBLE_NAMES=y"]
    gdal.VectorTranslate(
        str(directory / "outlets.shp"), gdal.OpenEx(str(points_path), open_options=coordinates)
    )

    def time_tools(*tools: str) -> Timing:
        commands = make_whitebox_commands(directory, *tools)
        return time_commands(*commands, repeats=repeats, retries=WHITEBOX_RETRIES)

    breach = time_tools("-r=BreachDepressionsLeastCost --dist=50 --fill -i=dem.tif -o=b.tif")
    lengths = time_tools("-r=MaxUpslopeFlowpathLength -i=b.tif -o=l.tif")
    lines = time_tools(
        "-r=D8Pointer -i=b.tif -o=p.tif",
        "-r=D8FlowAccumulation -i=p.tif --pntr --out_type=cells -o=a.tif",
        "-r=SnapPourPoints --pour_pts=outlets.shp --flow_accum=a.tif --snap_dist=20 -o=snapped.shp",
        "-r=Watershed --d8_pntr=p.tif --pour_pts=snapped.shp -o=w.tif",
        "-r=LongestFlowpath -i=b.tif --basins=w.tif -o=paths.shp",
    )
    return breach + lengths, breach + lines


def print_row(job: str, timing: Timing, reference_name: str, reference: Timing) -> None:
    ratio = timing.seconds / reference.seconds
    print(f"| {job} | {timing} | {reference_name} | {reference} | {ratio:.2f} |", flush=True)


def print_table(dem: Path, directory: Path, repeats: int, baseline: Path | None) -> None:
    def time_product(product: str, file_name: str, *options: str, command: Path = THALWEG) -> Timing:
        arguments = [product, str(dem), str(directory / file_name), *options, "--overwrite", "--device=cpu"]
        return time_commands([command, *arguments], repeats=repeats)

    area = time_product("area", "area.tif")
    print_row("ponding --runoff 50", time_product("ponding", "ponding.tif", "--runoff=50"), "area", area)

    write_stream_points(directory / "area.tif", directory / "points.csv", POINT_COUNT)
    points = f"--points={directory / 'points.csv'}"
    table = time_product("watersheds", "table.gpkg", points)
    job = f"table of {POINT_COUNT:,} points"
    print_row(job, table, "the raster form", time_product("watersheds", "labels.tif", points))
    if baseline:
        polygons = time_product("watersheds", "polygons.gpkg", points, command=baseline)
        print_row(job, table, "the baseline's polygons", polygons)

    flow_length = time_product("flow-length", "length.tif")
    outlets_path = directory / "outlets.csv"
    write_stream_points(directory / "area.tif", outlets_path, PATH_POINT_COUNT)
    paths = time_product("longest-paths", "paths.gpkg", f"--points={outlets_path}")
    reference_name, references = "area", (area, area)
    if is_installed("whitebox_tools"):
        reference_name, references = "Whitebox", time_whitebox_paths(dem, outlets_path, repeats)
    print_row("flow-length", flow_length, reference_name, references[0])
    print_row(f"longest-paths of {PATH_POINT_COUNT} points", paths, reference_name, references[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--baseline", type=Path, help="another build's command, to compare watersheds with")
    arguments = parser.parse_args()
    print(f"\n| {arguments.size}² | Time | Compared with | Time | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory:
        print_table(get_benchmark_dem(arguments.size), Path(directory), arguments.repeats, arguments.baseline)


if __name__ == "__main__":
    main()
