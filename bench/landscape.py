"""Times the main jobs file to file, and WhiteboxTools if `whitebox_tools` is on the PATH.

With --peer-python, it also times Whitebox Workflows, TopoToolbox and SurtGIS.
"""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import THALWEG, Command, Timing, get_benchmark_dem, is_installed, run_once, time_commands
from python_peers import PEERS
from terrains import HELD_OUT_TERRAINS, WORST_CASE_TERRAINS, get_terrain_dem

JOBS = ["filled", "specific-area", "three products", "default map"]
THREE_PRODUCTS = ["--products=area,network,basins", "--channel-area=10000"]
#: Whitebox's fill and breach crash in about a third of their runs.
WHITEBOX_RETRIES = 30


def make_whitebox_commands(directory: Path, *tools: str) -> list[Command]:
    return [
        ["whitebox_tools", "--compress_rasters=false", f"--wd={directory}", *tool.split()] for tool in tools
    ]


def time_whitebox(dem: Path, repeats: int) -> dict[str, Timing]:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "dem.tif").symlink_to(dem)

        def time_tools(*tools: str) -> Timing:
            return time_commands(
                *make_whitebox_commands(directory, *tools), repeats=repeats, retries=WHITEBOX_RETRIES
            )

        fill = time_tools("-r=FillDepressions --fix_flats -i=dem.tif -o=f.tif")
        pipeline = time_tools(
            "-r=BreachDepressionsLeastCost --dist=50 --fill -i=dem.tif -o=b.tif",
            "-r=D8Pointer -i=b.tif -o=p.tif",
            "-r=D8FlowAccumulation -i=p.tif --pntr --out_type=cells -o=a.tif",
            "-r=ExtractStreams --flow_accum=a.tif --threshold=10000 -o=s.tif",
            "-r=StrahlerStreamOrder --d8_pntr=p.tif --streams=s.tif -o=o.tif",
            "-r=RasterStreamsToVector --d8_pntr=p.tif --streams=o.tif -o=v.shp",
            "-r=Subbasins --d8_pntr=p.tif --streams=s.tif -o=basins.tif",
        )
        area = fill + time_tools("-r=FD8FlowAccumulation -i=f.tif -o=a.tif")
    return {"filled": fill, "specific-area": area, "three products": pipeline, "default map": pipeline}


def time_python_peer(python: Path, peer: str, dem: Path, repeats: int) -> Timing:
    """Returns the run of median time, without the peer's imports."""
    timings = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as directory:
            timing = run_once([python, Path(__file__).with_name("python_peers.py"), peer, dem, directory])
            timings.append(replace(timing, seconds=float(Path(directory, "seconds.txt").read_text())))
    return sorted(timings, key=lambda timing: timing.seconds)[repeats // 2]


def time_thalweg(dem: Path, job: str, repeats: int) -> Timing:
    with tempfile.TemporaryDirectory() as directory:
        map_options = {"three products": THREE_PRODUCTS, "default map": []}
        job_arguments = (
            ["map", str(dem), directory, *map_options[job]]
            if job in map_options
            else [job, str(dem), f"{directory}/out.tif"]
        )
        return time_commands([THALWEG, *job_arguments, "--overwrite", "--device=cpu"], repeats=repeats)


def print_peer_table(size: int, repeats: int, peer_python: Path | None, terrain_names: list[str]) -> None:
    print(f"\n| {size}² | Job | Thalweg | Fastest peer | Share of its time |\n|---|---|---|---|---|")
    chain_rows = []
    for name in terrain_names:
        dem = get_benchmark_dem(size) if name == "benchmark" else get_terrain_dem(name, size)
        timings_by_job: dict[str, dict[str, Timing]] = {job: {} for job in JOBS}
        if is_installed("whitebox_tools"):
            for job, timing in time_whitebox(dem, repeats).items():
                timings_by_job[job]["whitebox_tools"] = timing
        if peer_python:
            for peer in PEERS:
                timing = time_python_peer(peer_python, peer, dem, repeats)
                timings_by_job["three products"][peer] = timings_by_job["default map"][peer] = timing
        chain_rows += [
            f"| {name} | {peer} | {timing} |" for peer, timing in timings_by_job["three products"].items()
        ]
        for job, peer_timings in timings_by_job.items():
            timing = time_thalweg(dem, job, repeats)
            peer_columns = " | "
            if peer_timings:
                peer, peer_timing = min(peer_timings.items(), key=lambda item: item[1].seconds)
                peer_columns = f"{peer} {peer_timing} | {timing.seconds / peer_timing.seconds:.2f}"
            print(f"| {name} | {job} | {timing} | {peer_columns} |", flush=True)
    if chain_rows:
        print(f"\n| {size}² | Peer | Its whole chain |\n|---|---|---|", *chain_rows, sep="\n")


def print_size_table(_size: int, repeats: int) -> None:
    print("\n| Cells | Default map | ns a cell |\n|---|---|---|")
    for size in (256, 1024, 2048, 4096, 8192):
        timing = time_thalweg(get_benchmark_dem(size), "default map", repeats)
        print(f"| {size}² | {timing} | {1e9 * timing.seconds / size**2:.0f} |", flush=True)


def print_worst_case_table(size: int, repeats: int) -> None:
    jobs = ["three products", "default map"]
    baseline_seconds = {job: time_thalweg(get_benchmark_dem(size), job, repeats).seconds for job in jobs}
    print(f"\n| {size}², times the benchmark DEM's seconds | {' | '.join(jobs)} |\n|---|---|---|")
    for name in WORST_CASE_TERRAINS:
        ratios = (
            time_thalweg(get_terrain_dem(name, size), job, repeats).seconds / baseline_seconds[job]
            for job in jobs
        )
        print(f"| {name} | {' | '.join(f'{ratio:.1f}' for ratio in ratios)} |", flush=True)


def main() -> None:
    table_names = ["peers", "sizes", "hard"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=table_names, default=table_names)
    terrain_names = ["benchmark", *HELD_OUT_TERRAINS]
    parser.add_argument("--terrains", nargs="+", choices=terrain_names, default=terrain_names)
    parser.add_argument("--size", type=int, default=4096)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer-python", type=Path, help=f"a Python that has {', '.join(PEERS)}")
    arguments = parser.parse_args()
    tables: dict[str, Callable[[int, int], None]] = {
        "peers": partial(
            print_peer_table, peer_python=arguments.peer_python, terrain_names=arguments.terrains
        ),
        "sizes": print_size_table,
        "hard": print_worst_case_table,
    }
    time_thalweg(get_benchmark_dem(256), "default map", 1)  # Brings the libraries into the page cache.
    for table in arguments.tables:
        tables[table](arguments.size, arguments.repeats)


if __name__ == "__main__":
    main()
