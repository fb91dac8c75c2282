"""Fixtures for every end-to-end test. tests/helpers.py has the plain functions."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, create_valley, run_thalweg, write_raster

pytest_plugins = ["pytester", "skip_policy"]

# Every launch in every process that a test starts checks its arguments against the kernel's parameters.
os.environ["THALWEG_CHECK_KERNEL_ARGUMENTS"] = "1"


def pytest_addoption(parser):
    parser.addoption(
        "--first-case-only",
        action="store_true",
        help="run one case of each parametrized test, unless it is marked sanitize(every_case=True)",
    )


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.getoption("--first-case-only"):
        return
    selected = {}
    for item in items:
        marker = item.get_closest_marker("sanitize")
        has_every_case = marker is not None and marker.kwargs.get("every_case", False)
        selected.setdefault(item.nodeid if has_every_case else item.nodeid.partition("[")[0], item)
    items[:] = selected.values()


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    """Runs each test in its own empty directory, so that it can use relative file names."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def catalogue():
    return json.loads(run_thalweg("describe", "--json").stdout)


@pytest.fixture
def valley_dem(tmp_path) -> Path:
    return write_raster(tmp_path / "valley.tif", create_valley(21))


@pytest.fixture(scope="session")
def sample_dem() -> Path:
    return ROOT / "sample_data" / "sample_dem.tif"


@pytest.fixture(scope="session")
def shared() -> Path:
    """The third-party data in ../shared beside the checkout. The test is skipped if it is absent."""
    directory = ROOT.parent / "shared"
    if not directory.is_dir():
        pytest.skip("no ../shared beside the checkout")
    return directory


@pytest.fixture
def private_host(monkeypatch):
    """Yields HOST:PORT of private_server.py: a child process, as QGIS may hold the GIL during a request."""
    script = Path(__file__).with_name("private_server.py")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.terminate()
