"""The Windows command under Wine: cells, paths, locks and devices. See scripts/check-packages."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from helpers import (
    assert_same_maps,
    compute_raster,
    create_rough_hills,
    read_raster,
    read_report,
    run_expecting_error,
    run_thalweg,
    start_and_pause_at_stage,
    write_raster,
)
from numpy.testing import assert_array_equal

TILE_OPTIONS = ("--tile-rows", 128)


def run_linux_command(*arguments):
    subprocess.run([os.environ["THALWEG_LINUX_COMMAND"], *map(str, arguments), "--quiet"], check=True)


def assert_same_rasters(first_directory, second_directory):
    """For maps whose reports differ, in the DEM's name or the device."""
    paths = list(Path(first_directory).glob("*.tif"))
    assert paths
    for path in paths:
        assert_array_equal(read_raster(path), read_raster(Path(second_directory, path.name)), path.name)


@pytest.fixture
def hills_dem():
    return write_raster("dem.tif", create_rough_hills(300, 100))


@pytest.mark.parametrize("options", [(), TILE_OPTIONS])
def test_map_equals_linux(options, sample_dem):
    run_linux_command("map", sample_dem, "linux")
    run_thalweg("map", sample_dem, "windows", *options)
    assert_same_maps("linux", "windows")
    assert {path.name for path in Path("windows").iterdir()} == {
        path.name for path in Path("linux").iterdir()
    }


@pytest.mark.parametrize(
    "job", ["sky-view", "horizon", "wetness", "mean-length", "water-depth --rain 50 --duration 60"]
)
def test_product_equals_linux(job, hills_dem):
    product, *options = job.split()
    run_linux_command(product, hills_dem, "linux.tif", *options)
    assert_array_equal(compute_raster(product, hills_dem, *options), read_raster("linux.tif"))


@pytest.mark.parametrize(
    "directory", ["données 地形 🏔", "/".join(["long directory name"] * 16)], ids=["non-ASCII", "long"]
)
def test_paths_of_inputs_outputs_and_scratch(directory, hills_dem):
    Path(directory).mkdir(parents=True)
    dem = hills_dem.rename(f"{directory}/é.tif")
    run_linux_command("map", dem, "linux")
    result = run_thalweg("map", dem, f"{directory}/карта", *TILE_OPTIONS, "--scratch", directory)
    assert "карта\\area.tif" in result.stdout
    assert_same_maps("linux", f"{directory}/карта")


def test_unc_paths(hills_dem, tmp_path):
    server = Path(os.environ["WINEPREFIX"], "dosdevices/unc/localhost")
    server.mkdir(parents=True, exist_ok=True)
    (server / "share").unlink(missing_ok=True)
    (server / "share").symlink_to(tmp_path)
    run_linux_command("map", hills_dem, "linux")
    for _ in range(2):  # The second run replaces the files of the first.
        run_thalweg(
            "map", r"\\localhost\share\dem.tif", r"\\localhost\share\new\map", "--overwrite", *TILE_OPTIONS
        )
    assert_same_rasters("linux", "new/map")


def test_a_running_job_locks_its_outputs_under_any_spelling():
    dem = write_raster("dem.tif", create_rough_hills(1500, 500))
    with start_and_pause_at_stage("drainage", "map", dem, "map") as job:
        try:
            assert "another job is writing" in run_expecting_error("map", dem, "MAP/../MAP")
        finally:
            job.send_signal(signal.SIGCONT)
        job.stdout.read()
    assert job.returncode == 0


def test_the_system_opencl_agrees_with_the_built_in_device(hills_dem):
    """Wine's OpenCL.dll forwards to the host's drivers, which come first in the list."""
    run_thalweg("map", hills_dem, "opencl", "--device", 0)
    run_thalweg("map", hills_dem, "built-in", "--device", "cpu")
    assert read_report("opencl")["device"] != read_report("built-in")["device"]
    assert_same_rasters("opencl", "built-in")
