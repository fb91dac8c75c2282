"""Jobs on a real Dask scheduler and worker processes, on loopback."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import distributed
import psutil
import pytest
from helpers import (
    THALWEG,
    assert_same_maps,
    create_rough_hills,
    read_report,
    run_expecting_error,
    run_thalweg,
    write_raster,
)

DASK_ENVIRONMENT = {"THALWEG_PYTHON": sys.executable}


class Cluster:
    def __init__(self, stack):
        self.stack = stack
        local_cluster = stack.enter_context(
            distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None)
        )
        self.address = local_cluster.scheduler_address
        self.client = stack.enter_context(distributed.Client(local_cluster))
        self.workers = []

    def add_workers(self, count, **env):
        for _ in range(count):
            options = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
            worker = subprocess.Popen(
                [sys.executable, "-m", "distributed.cli.dask_worker", self.address, *options],
                env={**os.environ, **env},
                stderr=subprocess.DEVNULL,
            )
            self.stack.enter_context(worker)
            self.stack.callback(worker.kill)
            self.workers.append(psutil.Process(worker.pid))
        self.client.wait_for_workers(len(self.workers), timeout=60)

    def start_job(self, *arguments, **env):
        command = [THALWEG, *arguments, "--scheduler", self.address, "--progress", "json"]
        job = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | DASK_ENVIRONMENT | env
        )
        self.stack.enter_context(job)
        self.stack.callback(job.kill)
        return job


@pytest.fixture
def cluster():
    with ExitStack() as stack:
        yield Cluster(stack)


@pytest.fixture
def dem():
    return write_raster("dem.tif", create_rough_hills(1100, 400))


def wait_for_event(job, key, text):
    assert any(text in json.loads(line).get(key, "") for line in job.stdout)


def list_engines(worker):
    engines = []
    for child in worker.children():
        with suppress(psutil.NoSuchProcess):
            if "worker" in child.cmdline():
                engines.append(child)
    return engines


def pause_engine_in_task(worker):
    """Stops the worker's `thalweg worker` process while it maps a scratch file, and returns it."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        for engine in list_engines(worker):
            # The first process only checks the build, and exits.
            with suppress(psutil.NoSuchProcess, OSError):
                engine.suspend()
                if "thalweg-scratch" in Path(f"/proc/{engine.pid}/maps").read_text():
                    return engine
                engine.resume()
        time.sleep(0.001)
    raise TimeoutError("no engine mapped a scratch file within 60 s")


def test_map_completes_after_a_worker_and_an_engine_are_killed(cluster, dem):
    cluster.add_workers(3)
    job = cluster.start_job("map", dem, "cluster")
    wait_for_event(job, "stage", "drainage")
    engine = pause_engine_in_task(cluster.workers[0])
    cluster.workers[0].kill()
    engine.kill()
    pause_engine_in_task(cluster.workers[1]).kill()
    job.communicate()
    assert job.returncode == 0

    run_thalweg("map", dem, "untiled")
    assert_same_maps("untiled", "cluster")
    assert read_report("cluster")["tiling"]["workers"] == 3
    assert not any(list_engines(worker) for worker in cluster.workers[1:])


def test_a_job_waits_for_workers_and_can_be_cancelled_and_resumed_without_them(cluster, dem):
    job = cluster.start_job("map", dem, "map")
    wait_for_event(job, "notice", "waiting for one")
    cluster.add_workers(1)
    wait_for_event(job, "stage", "area")
    job.send_signal(signal.SIGINT)
    job.communicate()
    assert job.returncode == 130
    assert not list_engines(cluster.workers[0])

    assert "resuming" in run_thalweg("map", dem, "map", "--tile-rows", 128).stderr
    run_thalweg("map", dem, "untiled")
    assert_same_maps("untiled", "map")


def test_worker_error_is_reported(cluster, dem):
    cluster.add_workers(1, THALWEG_DEVICE="77")
    stderr_text = run_thalweg(
        "area", dem, "area.tif", "--scheduler", cluster.address, status=1, env=DASK_ENVIRONMENT
    ).stderr
    assert "77 matches no device" in stderr_text
    assert not Path("area.tif").exists()


def write_script(name, body):
    path = Path(name).resolve()
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def write_startup_module(source):
    """Returns the environment in which Python runs `source` at startup."""
    Path("startup").mkdir()
    Path("startup/sitecustomize.py").write_text(source)
    return {"PYTHONPATH": str(Path("startup").resolve())}


def test_stray_output_of_an_opencl_driver_or_of_python_is_ignored(cluster, dem):
    noise_command = "while printf 'done\\nwarning\\nunterminated'; do sleep 0.01; done"
    # The noise lasts until the engine exits, which closes the pipe to `cat`.
    engine = write_script("engine", f'"{THALWEG}" "$@" | {{ ({noise_command}) & cat; kill $!; }}')
    cluster.add_workers(1, THALWEG_ENGINE=engine)
    env = DASK_ENVIRONMENT | write_startup_module(
        "print('error banner\\ndone\\nworkers 9', end='', flush=True)"
    )
    run_thalweg("map", dem, "cluster", "--products=area", "--scheduler", cluster.address, env=env)
    run_thalweg("map", dem, "untiled", "--products=area")
    assert_same_maps("untiled", "cluster")
    assert read_report("cluster")["tiling"]["workers"] == 1


def test_an_engine_with_unrecognisable_replies_is_rejected(cluster, dem):
    cluster.add_workers(1, THALWEG_ENGINE=write_script("engine", "while read task; do echo done; done"))
    job = ("area", dem, "area.tif", "--scheduler", cluster.address)
    assert "another build" in run_thalweg(*job, status=1, env=DASK_ENVIRONMENT).stderr


@pytest.mark.parametrize("mismatched_process", ["job", "worker"])
def test_a_version_mismatch_names_both_versions_and_leaves_the_worker_running(
    mismatched_process, cluster, dem
):
    env = write_startup_module("import distributed; distributed.__version__ = '1999.1.0'")
    cluster.add_workers(1, **(env if mismatched_process == "worker" else {}))
    job_env = DASK_ENVIRONMENT | (env if mismatched_process == "job" else {})
    message = run_expecting_error("area", dem, "area.tif", "--scheduler", cluster.address, env=job_env)
    assert "1999.1.0" in message
    assert distributed.__version__.partition("+")[0] in message
    assert len(cluster.client.nthreads()) == 1


def test_the_loss_of_all_workers_is_reported(cluster, dem, capfd):
    cluster.add_workers(1)
    job = cluster.start_job("area", dem, "area.tif", THALWEG_WORKER_TIMEOUT="1")
    engine = pause_engine_in_task(cluster.workers[0])
    cluster.workers[0].kill()
    engine.kill()
    job.communicate(timeout=120)
    assert job.returncode == 1
    assert "lost all its workers" in capfd.readouterr().err
    assert not Path("area.tif").exists()


def test_a_scratch_file_truncated_under_a_worker_is_an_error(cluster, dem, capfd):
    cluster.add_workers(1)
    job = cluster.start_job("area", dem, "area.tif")
    engine = pause_engine_in_task(cluster.workers[0])
    for mapping in engine.memory_maps():
        if "thalweg-scratch" in mapping.path:
            os.truncate(mapping.path, 0)
    engine.resume()
    job.communicate(timeout=120)
    assert job.returncode == 1
    assert re.search("truncated|damaged", capfd.readouterr().err)
    assert not Path("area.tif").exists()


def test_a_missing_scheduler_python_or_dask_is_reported(dem):
    with socket.socket() as unused_socket:
        unused_socket.bind(("127.0.0.1", 0))
        job = ("area", dem, "area.tif", "--scheduler", f"tcp://127.0.0.1:{unused_socket.getsockname()[1]}")
        assert "cannot reach a Dask scheduler" in run_expecting_error(
            *job, env={**DASK_ENVIRONMENT, "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
        )
    assert "THALWEG_PYTHON" in run_expecting_error(*job, env={"THALWEG_PYTHON": "./absent"})
    Path("blocked").mkdir()
    Path("blocked/distributed.py").write_text("raise ImportError")
    assert "needs Dask" in run_expecting_error(
        *job, env={**DASK_ENVIRONMENT, "PYTHONPATH": str(Path("blocked").resolve())}
    )
