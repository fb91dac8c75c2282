"""The choice of a device, and the agreement of the built-in CPU device with OpenCL."""

from pathlib import Path

import numpy as np
import pytest
from helpers import (
    compute_raster,
    create_valley,
    read_raster,
    read_report,
    run_expecting_error,
    run_thalweg,
    write_raster,
)
from hosts import LONG_JOB_ENVIRONMENT, install_crashing_gpu_driver, write_long_job_dem, write_small_dem
from numpy.testing import assert_array_equal
from osgeo import gdal

OCLGRIND_DRIVER = next(Path("/usr/lib").glob("**/oclgrind/liboclgrind-rt-icd.so"), None)
requires_oclgrind = pytest.mark.skipif(OCLGRIND_DRIVER is None, reason="needs Oclgrind as a GPU")
BUILTIN_NAME = "Built-in CPU device"


def install_oclgrind():
    """Returns an environment whose only OpenCL device is Oclgrind, which counts as a GPU."""
    Path("oclgrind.icd").write_text(str(OCLGRIND_DRIVER))
    return {"OCL_ICD_VENDORS": str(Path.cwd())}


def find_pocl_index():
    lines = run_thalweg("devices").stdout.splitlines()
    return next(line.split()[0] for line in lines if "Portable Computing Language" in line)


@pytest.mark.sanitize
def test_jobs_run_without_an_opencl_driver(valley_dem):
    environment = {"OCL_ICD_VENDORS": "/nonexistent"}
    assert run_thalweg("devices", env=environment).stdout.startswith(f"0  cpu  {BUILTIN_NAME}")
    for device in ("auto", "cpu", "0"):
        run_thalweg("filled", valley_dem, f"{device}.tif", "--device", device, env=environment)
        assert_array_equal(read_raster(f"{device}.tif"), create_valley(21))
    assert "matches no device" in run_expecting_error(
        "area", valley_dem, "a.tif", "--device=gpu", env=environment
    )


def test_short_tiled_and_cpu_jobs_load_no_opencl_driver(valley_dem):
    environment = install_crashing_gpu_driver("drivers", "loading") | LONG_JOB_ENVIRONMENT
    run_thalweg("map", valley_dem, "short", env=environment)
    run_thalweg("map", valley_dem, "tiled", "--tile-rows=16", env=environment)
    run_thalweg(
        "map", write_long_job_dem("long.tif"), "long", "--products=sky-view", "--device=cpu", env=environment
    )
    assert {read_report(name)["device"] for name in ("short", "tiled", "long")} == {BUILTIN_NAME}


def test_opencl_cpu_device_gives_the_same_map():
    dem = write_small_dem("dem.tif")
    run_thalweg("map", dem, "builtin")
    run_thalweg("map", dem, "opencl", "--device", find_pocl_index())
    assert read_report("opencl")["device"] != read_report("builtin")["device"]
    paths = list(Path("builtin").glob("*.tif"))
    assert paths
    for path in paths:
        assert_array_equal(read_raster(path), read_raster(Path("opencl", path.name)), path.name)


@requires_oclgrind
def test_failing_device_falls_back_unless_it_was_named():
    dem = write_long_job_dem("dem.tif")
    # The macro makes the kernels fail to compile.
    env = install_oclgrind() | LONG_JOB_ENVIRONMENT | {"OCLGRIND_BUILD_OPTIONS": "-DCellIndex=+"}
    notice = run_thalweg("sky-view", dem, "out.tif", env=env).stderr
    assert "failed to build" in notice
    assert f"starting again on {BUILTIN_NAME}" in notice
    assert_array_equal(read_raster("out.tif"), 1)
    assert "failed to build" in run_thalweg("filled", dem, "a.tif", "--device=gpu", env=env, status=1).stderr
    env["OCLGRIND_GLOBAL_MEM_SIZE"] = "1024"
    assert "the job needs about" in run_expecting_error("sky-view", dem, "b.tif", "--device=gpu", env=env)


@requires_oclgrind
def test_dem_larger_than_device_memory_runs_in_tiles():
    dem = write_raster("dem.tif", np.random.default_rng(1).random((140, 6), np.float32))
    env = install_oclgrind() | {"OCLGRIND_GLOBAL_MEM_SIZE": "20000"}
    run_thalweg("map", dem, "small", "--products=filled", "--device=gpu", env=env)
    assert read_report("small")["tiling"]["tile_rows"] == 128
    assert_array_equal(read_raster("small/filled.tif"), compute_raster("filled", dem))


def test_grid_over_the_allocation_limit_is_rejected_before_reading(valley_dem):
    gdal.Translate("large.vrt", str(valley_dem), width=8192, height=8192)
    valley_dem.write_bytes(valley_dem.read_bytes()[:600])
    options = ("--method=trace", "--device", find_pocl_index())
    message = run_expecting_error("area", "large.vrt", "out.tif", *options, env={"POCL_MEMORY_LIMIT": "1"})
    assert "for one grid and the job needs" in message


@pytest.mark.parametrize("value", ["0", "1.5", "many"])
def test_invalid_thread_count_is_an_error(value, valley_dem):
    environment = {"THALWEG_NUM_THREADS": value}
    assert "THALWEG_NUM_THREADS" in run_expecting_error("area", valley_dem, "out.tif", env=environment)
