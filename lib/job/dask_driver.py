"""Submits a job's tasks to a dask.distributed cluster. dask_cluster.cpp embeds and runs this source.

    python3 dask_driver.py ADDRESS SCRATCH_DIRECTORY DEVICE EXECUTABLE

Each input line names tasks, which are files in SCRATCH_DIRECTORY, and the end of input ends the job.
A reply is REPLY_MARKER and then "workers COUNT", "waiting", "done", or "error", cause and remedy with tabs
between them. The marker distinguishes replies from whatever Python's startup files and packages print.
The arguments of each RuntimeError are a cause and a remedy.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path
from typing import Any

REPLY_MARKER = "thalweg-dask-reply:"
RETRY_COUNT = 2
HEARTBEAT_SECONDS = 0.25
# A nanny restarts a worker within a few seconds.
DEFAULT_WORKER_TIMEOUT_SECONDS = 15


# Dask pickles the next five functions and runs them on the workers. An engine is a `thalweg worker` process,
# which keeps its device open between tasks.


def get_engines(worker: Any) -> dict[str, Any]:
    """Returns the worker's engines by scratch directory."""
    engines: dict[str, Any] = vars(worker).setdefault("thalweg_engines", {})
    return engines


def start_engine(directory: str, device: str, executable: str) -> subprocess.Popen[str]:
    program = os.environ.get("THALWEG_ENGINE") or shutil.which(executable) or shutil.which("thalweg")
    if program is None:
        raise RuntimeError("a worker has no thalweg command", "install it there, or set THALWEG_ENGINE")
    command = [program, "worker", directory, os.environ.get("THALWEG_DEVICE", device)]
    # An empty task name fails at once. If the failure is not recognisable, wait_for_task would never return.
    probe = subprocess.run(command, input=b"\n", capture_output=True, check=False)
    if b"task  failed: " not in probe.stdout:
        raise RuntimeError(
            f"{program} on a worker is another build of Thalweg, or exits (status {probe.returncode})",
            "install the same build on every machine",
        )
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", errors="replace"
    )


def wait_for_task(engine: Any, directory: str, task_name: str) -> bool:
    """Returns False if the engine exits first.

    The engine prints a line after each task, but an OpenCL driver may print anything on the same stream. Only
    the result file therefore proves success, and only a message that names the task proves failure.
    """
    task_path = Path(directory, task_name)
    for line in engine.stdout:
        if message := line.partition(f"task {task_name} failed: ")[2]:
            raise RuntimeError(message)
        # The job deletes both files once it has the result, which another worker may have written.
        is_deleted = line.endswith("done\n") and task_path.parent.exists() and not task_path.exists()
        if is_deleted or task_path.with_suffix(".result").exists():
            return True
    return False


def run_task(task_name: str, directory: str, device: str, executable: str) -> None:
    import distributed

    worker = distributed.get_worker()
    # One task uses a whole device, however many threads the worker has.
    with vars(worker).setdefault("thalweg_lock", threading.Lock()):
        engines = get_engines(worker)
        if directory not in engines or engines[directory].poll() is not None:
            engines[directory] = start_engine(directory, device, executable)
        engine = engines[directory]
        with contextlib.suppress(BrokenPipeError):
            print(task_name, file=engine.stdin, flush=True)
        if not wait_for_task(engine, directory, task_name):
            raise RuntimeError(
                f"thalweg exited with status {engine.wait()} on the worker {worker.address}",
                "lower the job's memory limit if the worker ran out of memory",
            )


def stop_engine(directory: str, dask_worker: Any) -> None:
    engine = get_engines(dask_worker).pop(directory, None)
    if engine is not None:
        engine.kill()
        engine.wait()


def send_reply(*fields: object) -> None:
    line = REPLY_MARKER + "\t".join(" ".join(str(field).split()) for field in fields) + "\n"
    # One system call, so that another thread's output cannot split the line.
    os.write(1, line.encode(errors="replace"))


def check_versions(peer_name: str, peer_versions: dict[str, Any]) -> None:
    """Raises an error unless the peer can run what this process sends.

    Dask's messages change between any two releases, and pickled bytecode between minor versions of Python.
    """
    from distributed.versions import get_versions

    def describe_versions(versions: dict[str, Any]) -> str:
        release = str(versions["packages"].get("distributed")).partition("+")[
            0
        ]  # Without a packager's suffix.
        python = ".".join(versions["host"]["python"].split(".")[:2])
        return f"distributed {release} on Python {python}"

    actual, expected = describe_versions(peer_versions), describe_versions(get_versions())
    if actual != expected:
        raise RuntimeError(
            f"{peer_name} has {actual}, but {sys.executable} has {expected}",
            "install the same versions everywhere, or set THALWEG_PYTHON to the cluster's Python",
        )


async def fetch_scheduler_versions(address: str) -> dict[str, Any]:
    """Uses a bare connection, because registering a client fails between some releases."""
    from distributed.core import rpc
    from distributed.security import Security

    async with rpc(address, connection_args=Security().get_connection_args("client")) as scheduler:
        versions: dict[str, Any] = await scheduler.versions()
    return versions


def connect_client(address: str) -> Any:
    try:
        import distributed
    except ImportError:
        raise RuntimeError(
            f"a job on a cluster needs Dask in {sys.executable}", "install distributed, or set THALWEG_PYTHON"
        ) from None
    try:
        check_versions(f"the Dask scheduler at {address}", asyncio.run(fetch_scheduler_versions(address)))
        return distributed.Client(address)
    except (OSError, ValueError) as error:
        raise RuntimeError(
            f"cannot reach a Dask scheduler at {address} ({error})", "check the address"
        ) from None


class WorkerMonitor:
    """Checks the versions of each worker that joins, and detects the loss of all workers."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self.timeout_seconds = float(os.environ.get("THALWEG_WORKER_TIMEOUT", DEFAULT_WORKER_TIMEOUT_SECONDS))
        self.checked_addresses: set[str] = set()

    def list_workers(self) -> list[str]:
        """Returns the addresses of the current workers that have passed check_versions."""
        addresses = set(self.client.nthreads())
        if new_addresses := list(addresses - self.checked_addresses):
            replies = self.client.sync(
                self.client.scheduler.broadcast,
                msg={"op": "versions"},
                workers=new_addresses,
                on_error="ignore",
            )
            for address, versions in replies.items():
                check_versions(f"the Dask worker at {address}", versions)
                self.checked_addresses.add(address)
        return list(addresses & self.checked_addresses)

    def wait_for_worker(self) -> None:
        """Waits without limit for the first worker, and for timeout_seconds if all have been lost."""
        if self.list_workers():
            return
        # An adaptive cluster starts a worker only while a task is waiting. No worker ever runs this one.
        placeholder = self.client.submit(int, workers=["thalweg-placeholder"], pure=False)
        deadline = time.monotonic() + self.timeout_seconds
        while not self.list_workers():
            if self.checked_addresses and time.monotonic() > deadline:
                raise RuntimeError(
                    f"the Dask cluster lost all its workers, and none joined in {self.timeout_seconds:g} s",
                    "start workers and run the job again, or increase THALWEG_WORKER_TIMEOUT",
                )
            send_reply("waiting")
            time.sleep(HEARTBEAT_SECONDS)
        placeholder.cancel()


def wait_for_future(future: Any, monitor: WorkerMonitor) -> None:
    import distributed

    while not future.done():
        try:
            distributed.wait(future, HEARTBEAT_SECONDS)
        except distributed.TimeoutError:
            send_reply("waiting")
            monitor.wait_for_worker()
    future.result()


def run_job(address: str, directory: str, device: str, executable: str) -> None:
    with connect_client(address) as client:
        monitor = WorkerMonitor(client)
        futures: list[Any] = []
        try:
            send_reply(f"workers {len(monitor.list_workers())}")
            for line in sys.stdin:
                monitor.wait_for_worker()
                futures = client.map(
                    run_task,
                    line.split(),
                    directory=directory,
                    device=device,
                    executable=executable,
                    key="thalweg",
                    retries=RETRY_COUNT,
                    pure=False,
                )
                for future in futures:
                    wait_for_future(future, monitor)
                send_reply("done")
        finally:
            if client.status == "running":
                client.cancel(futures)
                with contextlib.suppress(RuntimeError):  # A mismatched worker must not hide the others.
                    monitor.list_workers()
                if addresses := list(monitor.checked_addresses.intersection(client.nthreads())):
                    client.run(stop_engine, directory, workers=addresses, on_error="ignore")


def main() -> None:
    signal.signal(
        signal.SIGINT, signal.SIG_IGN
    )  # The job handles Ctrl-C, and then closes this process's input.
    logging.disable()
    warnings.simplefilter("ignore")
    try:
        run_job(*sys.argv[1:])
    except BaseException as error:  # A lost scheduler raises CancelledError, which is not an Exception.
        with contextlib.suppress(OSError):
            send_reply("error", *(error.args if type(error) is RuntimeError else [f"Dask failed: {error!r}"]))
    os._exit(0)


if __name__ == "__main__":
    main()
