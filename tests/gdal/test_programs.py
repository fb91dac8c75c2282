"""The driver in GDAL's programs. No OpenCL fault may crash them, and no command may modify the DEM."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import compute_raster, create_valley, read_raster, run_thalweg, write_raster
from hosts import (
    LONG_JOB_ENVIRONMENT,
    SPECIAL_CHARACTER_DIRECTORY,
    SPECIAL_CHARACTER_FILE_NAME,
    assert_same_features,
    assert_same_raster,
    install_crashing_gpu_driver,
    run_host,
    write_long_job_dem,
    write_small_dem,
)
from numpy.testing import assert_array_equal
from osgeo import gdal

AREA = "THALWEG:area:valley.tif"
FILLED = "THALWEG:filled:valley.tif"
requires_gdal_command = pytest.mark.skipif(int(gdal.VersionInfo()) < 3_110_000, reason="needs GDAL 3.11")

pytestmark = pytest.mark.usefixtures("valley_dem")


def test_gdalinfo_needs_no_opencl_and_writes_nothing():
    result = run_host("gdalinfo", "-json", AREA, env={"OCL_ICD_VENDORS": "/nonexistent"})
    assert (json.loads(result.stdout)["size"], result.stderr) == ([21, 21], "")
    assert "Maximum=12.000" in run_host("gdalinfo", "-stats", FILLED).stdout
    assert "KEEP_DEEPER_THAN" in run_host("gdalinfo", "--format", "THALWEG").stdout
    assert [path.name for path in Path().iterdir()] == ["valley.tif"]


def test_cog_translation_warp_and_calc_match_the_command():
    write_small_dem("dem.tif")
    name, area = "THALWEG:area:dem.tif", compute_raster("area", "dem.tif")
    run_host("gdal_translate", "-of", "COG", "-co", "BLOCKSIZE=128", "-co", "NUM_THREADS=2", name, "cog.tif")
    assert_same_raster("cog.tif", "area.tif")
    assert gdal.Open("cog.tif").GetMetadataItem("LAYOUT", "IMAGE_STRUCTURE") == "COG"

    run_host("gdalbuildvrt", "mosaic.vrt", "dem.tif")
    warp_command = ["gdalwarp", "-multi", "-t_srs", "EPSG:4326", "THALWEG:area:mosaic.vrt", "warped.tif"]
    assert run_host(*warp_command, env={"GDAL_NUM_THREADS": "2"}).stderr == "", "no dataset is left open"
    gdal.Warp("expected.tif", "area.tif", dstSRS="EPSG:4326")
    assert_same_raster("warped.tif", "expected.tif")

    calc_command = [sys.executable, "-m", "osgeo_utils.gdal_calc", "--calc=A*(B>0)", "--outfile=calc.tif"]
    run_host(*calc_command, "-A", name, "-B", "THALWEG:channels:dem.tif")
    assert_array_equal(read_raster("calc.tif"), area * (compute_raster("channels", "dem.tif") > 0))


def test_vrt_opens_from_another_directory():
    Path("elsewhere").mkdir()
    write_raster("rain.tif", create_valley(21))
    run_host("gdal_translate", "THALWEG:area,weights=rain.tif:valley.tif", "area.vrt")
    # gdalbuildvrt stores a name as it was typed.
    filled = FILLED if int(gdal.VersionInfo()) >= 3_080_000 else f"THALWEG:filled:{Path.cwd()}/valley.tif"
    run_host("gdalbuildvrt", "-separate", "stack.vrt", "area.vrt", filled)
    run_host("gdal_translate", "../stack.vrt", "../stack.tif", cwd="elsewhere")
    assert_array_equal(
        read_raster("stack.tif"),
        [compute_raster("area", "valley.tif", "--weights=rain.tif"), create_valley(21)],
    )


def test_gdal_programs_cannot_delete_or_modify_the_dem(valley_dem):
    original_bytes = valley_dem.read_bytes()
    write_raster("other.tif", np.zeros((21, 21), np.float32))
    for name in (AREA, "THALWEG:valley.tif"):
        run_host("gdal_edit.py", "-a_nodata", 0, name, succeeds=False)
        for command in (
            ["gdalmanage", "delete", name],
            ["gdalmanage", "rename", name, "moved.tif"],
            ["gdaladdo", name, 2],
            ["gdal_translate", "other.tif", name],
        ):
            run_host("sh", "-c", '"$@"; [ $? -lt 128 -o $? = 255 ]', "sh", *command)
            assert valley_dem.read_bytes() == original_bytes, command
    assert not list(Path().glob("valley.tif.*"))


def test_translating_onto_the_dem_writes_the_product():
    """gdal_translate removes its output before it reads its input."""
    expected = compute_raster("area", "valley.tif")
    run_host("gdal_translate", AREA, "valley.tif")
    assert_array_equal(read_raster("valley.tif"), expected)


def test_paths_may_contain_special_characters(tmp_path):
    directory = tmp_path / SPECIAL_CHARACTER_DIRECTORY
    directory.mkdir()
    dem = shutil.copy("valley.tif", directory / SPECIAL_CHARACTER_FILE_NAME)
    weights = write_raster(directory / 'pluie "a":b,c.tif', np.ones((21, 21), np.float32))
    name = 'THALWEG:area,weights="{}":{}'.format(str(weights).replace('"', '""'), dem)
    run_host("gdal_translate", name, directory / "é.tif", env={"TMPDIR": str(directory), "LC_ALL": "C"})
    assert_array_equal(
        read_raster(directory / "é.tif"), compute_raster("area", "valley.tif", "--weights", weights)
    )


def test_a_failed_job_fails_the_program():
    write_raster("void.tif", np.full((5, 5), np.nan, np.float32))
    for command in (
        ["gdal_translate", "THALWEG:area:void.tif", "out.tif"],
        ["ogr2ogr", "out.gpkg", "THALWEG:network:void.tif"],
    ):
        assert "Thalweg: void.tif" in run_host(*command, succeeds=False).stderr.replace(f"{Path.cwd()}/", "")
    assert not Path("out.tif").exists()


def test_short_job_runs_no_probe():
    environment = install_crashing_gpu_driver("drivers", "loading")
    assert run_host("gdal_translate", FILLED, "a.tif", env=environment).stderr == ""
    assert_array_equal(read_raster("a.tif"), create_valley(21))


@pytest.mark.parametrize("phase", ["loading", "use"])
def test_aborting_gpu_driver_falls_back_unless_it_was_named(phase):
    environment = install_crashing_gpu_driver("drivers", phase) | LONG_JOB_ENVIRONMENT
    long_job = f"THALWEG:sky-view:{write_long_job_dem('long.tif')}"
    assert "using the CPU" in run_host("gdal_translate", long_job, "a.tif", env=environment).stderr
    assert_array_equal(read_raster("a.tif"), 1)
    named_device_command = ["gdal_translate", "-oo", "DEVICE=gpu", FILLED, "b.tif"]
    assert "crashed" in run_host(*named_device_command, env=environment, succeeds=False).stderr


def test_forked_workers_compute_on_the_cpu():
    """The parent has started the thread pools of oneTBB and of GDAL's warper."""
    write_small_dem("dem.tif")
    gdal.Translate("weights.tif", "dem.tif", width=400, height=300, noData=-1)
    script = """
import multiprocessing
from osgeo import gdal
gdal.UseExceptions()
gdal.SetConfigOption("THALWEG_CACHE_MB", "0")
def compute_area(_):
    return gdal.Open("THALWEG:area,weights=weights.tif:dem.tif").ReadAsArray().tobytes()
expected = compute_area(0)
with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
    assert pool.map_async(compute_area, range(4), 1).get(timeout=120) == [expected] * 4
assert compute_area(0) == expected
"""
    run_host(sys.executable, "-c", script)


def test_opencl_in_a_forked_worker_is_an_error_and_python_exits_cleanly():
    script = f"""
import os
from osgeo import gdal
gdal.UseExceptions()
left_open = gdal.OpenEx("{AREA}", open_options=["DEVICE=0"])
left_open.ReadAsArray()
if os.fork() == 0:
    try:
        gdal.OpenEx("{FILLED}", open_options=["DEVICE=0"]).ReadAsArray()
    except RuntimeError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert "spawn" in run_host(sys.executable, "-c", script).stdout


@requires_gdal_command
def test_gdal_subcommands_match_the_command():
    run_thalweg("map", "valley.tif", "command", "--channel-area", 30)
    run_host("gdal", "thalweg", "map", "--channel-area", 30, "valley.tif", "map")
    assert_same_raster("map/basins.tif", "command/basins.tif")
    assert_same_features("map/network.gpkg", "command/network.gpkg", "reaches")

    area = ["gdal", "thalweg", "area", "valley.tif", "area.tif"]
    run_host(*area)
    assert_same_raster("area.tif", "command/area.tif")
    assert "--overwrite" in run_host(*area, succeeds=False).stderr
    assert "a number from 0" in run_host(*area, "--overwrite", "--bank-width=-1", succeeds=False).stderr
    assert "an input" in run_host(*area[:-1], "valley.tif", "--overwrite", succeeds=False).stderr


@requires_gdal_command
def test_json_usage_lists_every_subcommand(catalogue):
    usage = json.loads(run_host("gdal", "thalweg", "--json-usage").stdout)
    assert {entry["name"] for entry in usage["sub_algorithms"]} == {
        "map",
        *(entry["name"] for entry in catalogue["products"]),
    }


@requires_gdal_command
def test_a_pipeline_reads_a_product():
    run_host("gdal", "raster", "pipeline", "read", FILLED, "!", "write", "filled.tif")
    assert_array_equal(read_raster("filled.tif"), create_valley(21))
