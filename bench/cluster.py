#!/usr/bin/env python3
"""Times a map on Dask clusters of one worker and of several, on loopback. It needs no GDAL in Python.

Each worker is pinned to separate cores. The main process (I/O and graph algorithms) may use all cores.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import distributed

THALWEG = Path(__file__).resolve().parent.parent / "build" / "bin" / "thalweg"


@contextlib.contextmanager
def start_cluster(worker_count: int, cores: int) -> Iterator[str]:
    """Starts a cluster on loopback, and yields its scheduler's address."""
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as local_cluster:
        available_cores = sorted(os.sched_getaffinity(0))
        thread_limits = {"THALWEG_NUM_THREADS": str(cores)}
        worker_processes = [
            subprocess.Popen(
                [
                    *["taskset", "-c", ",".join(map(str, available_cores[i * cores : (i + 1) * cores]))],
                    *[sys.executable, "-m", "distributed.cli.dask_worker", local_cluster.scheduler_address],
                    *["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"],
                ],
                env={**os.environ, **thread_limits},
                stderr=subprocess.DEVNULL,
            )
            for i in range(worker_count)
        ]
        try:
            with distributed.Client(local_cluster) as client:
                client.wait_for_workers(worker_count, timeout=60)
            yield local_cluster.scheduler_address
        finally:
            for worker in worker_processes:
                worker.kill()
                worker.wait()


def time_map(address: str, arguments: argparse.Namespace, options: list[str]) -> float:
    with tempfile.TemporaryDirectory(dir=arguments.directory) as directory:
        start = time.perf_counter()
        subprocess.run(
            [arguments.thalweg, "map", arguments.dem, directory, "--quiet", "--scheduler", address, *options],
            env={**os.environ, "THALWEG_PYTHON": sys.executable},
            check=True,
        )
        seconds = time.perf_counter() - start
        stages = json.loads((Path(directory) / "report.json").read_text())["seconds"]
    print("   ", ", ".join(f"{name} {value:.1f}" for name, value in stages.items() if value >= 0.05))
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Further options go to `thalweg map`.", allow_abbrev=False
    )
    parser.add_argument("dem")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 4])
    parser.add_argument("--cores", type=int, default=1, help="cores per worker")
    parser.add_argument("--folder", dest="directory", help="directory for the outputs and the scratch files")
    parser.add_argument("--thalweg", default=THALWEG)
    arguments, options = parser.parse_known_args()
    baseline_seconds = None
    for workers in arguments.workers:
        with start_cluster(workers, arguments.cores) as address:
            seconds = time_map(address, arguments, options)
        baseline_seconds = baseline_seconds or seconds
        speedup = baseline_seconds / seconds
        print(
            f"{workers} x {arguments.cores} cores: {seconds:.1f} s, {speedup:.2f} times the first", flush=True
        )


if __name__ == "__main__":
    main()
