"""DEMs that do not fit in memory: identical results, bounded memory, resuming, and damaged scratch files."""

import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    IS_SANITIZED,
    NORTH,
    THALWEG,
    WEST,
    assert_same_maps,
    create_rough_hills,
    get_cell_centre,
    read_report,
    run_expecting_error,
    run_thalweg,
    start_and_pause_at_stage,
    write_features,
    write_raster,
)
from osgeo import gdal

TILE_OPTIONS = ("--tile-rows", 128)
UNTILED_GROUPS = {"Water", "Light"}


@pytest.fixture
def dem():
    return write_raster("dem.tif", create_rough_hills(520, 200))


def list_scratch_directories(parent):
    return list(Path(parent).glob("thalweg-scratch-*"))


def assert_tiled_matches_untiled(dem, *options, row_counts=(128,)):
    run_thalweg("map", dem, "untiled", *options)
    assert "tiling" not in read_report("untiled")
    for row_count in row_counts:
        run_thalweg("map", dem, f"in {row_count}", *options, "--tile-rows", row_count)
        assert read_report(f"in {row_count}")["tiling"]["tile_rows"] == -(-row_count // 128) * 128
        assert_same_maps("untiled", f"in {row_count}")


@pytest.mark.sanitize
def test_tiled_matches_untiled_for_every_product_and_tile_size(dem, catalogue):
    products = [
        product["name"] for product in catalogue["products"] if product["group"] not in UNTILED_GROUPS
    ]
    Path("points.csv").write_text(
        "x,y\n{},{}\n{},{}\n".format(*get_cell_centre(100, 50), *get_cell_centre(30, 400))
    )
    options = ("--products", ",".join(products), "--points", "points.csv", "--direction", "both")
    assert_tiled_matches_untiled(dem, *options, "--runoff", 50, row_counts=(1, 300))


@pytest.mark.sanitize
def test_tiled_matches_untiled_for_options_that_read_files(dem):
    weights = np.random.default_rng(2).normal(size=(90, 40)).astype(np.float32)
    write_raster("weights.tif", weights, cell=6.5)
    write_features(
        "mask.gpkg",
        [f"POLYGON(({WEST} {NORTH}, {WEST + 300} {NORTH - 20}, {WEST + 40} {NORTH - 700}, {WEST} {NORTH}))"],
    )
    write_features(
        "burn.gpkg",
        ["LINESTRING({} {}, {} {})".format(*get_cell_centre(150, 100), *get_cell_centre(60, 400))],
    )
    options = [
        "--weights",
        "weights.tif",
        "--mask",
        "mask.gpkg",
        "--burn",
        "burn.gpkg",
        "--keep-deeper-than",
        2,
    ]
    assert_tiled_matches_untiled(dem, "--products", "area,network,streamlines", "--stop-at-channel", *options)


def test_tiled_matches_untiled_for_a_south_up_float64_mosaic_in_degrees():
    heights = create_rough_hills(400, 180).astype(np.float64) * (1 + 1e-9) * 20
    write_raster("dem.tif", heights, transform=(10, 3e-4, 0, 60, 0, 3e-4), crs="EPSG:4326")
    gdal.Translate("dem.vrt", "dem.tif").FlushCache()
    assert_tiled_matches_untiled("dem.vrt", "--products", "filled,area,hand,hillslope-length")


# The sanitizers' shadow memory would exceed the limit.
@pytest.mark.skipif(IS_SANITIZED, reason="needs a build without sanitizers")
@pytest.mark.parametrize("options", [[], ["--channel-area", "20", "--products", "channels,hand"]])
def test_peak_memory_is_bounded_on_dense_pits_or_channels(options):
    write_raster("noise.tif", np.random.default_rng(3).random((3000, 2500), np.float32))
    run_thalweg(
        "map", write_raster("warm.tif", create_rough_hills(300, 150)), "warm", *TILE_OPTIONS, *options
    )
    command = [
        "time",
        "-f",
        "%M",
        THALWEG,
        "map",
        "noise.tif",
        "map",
        "--quiet",
        "--memory",
        "230M",
        *options,
    ]
    peak_kilobytes = int(subprocess.run(command, check=True, capture_output=True, text=True).stderr)
    report = read_report("map")
    assert report["tiling"]["scratch_bytes"] > 200e6
    assert peak_kilobytes < 1.25 * 230 * 1024
    assert report["area_drained_m2"] == report["area_total_m2"]


def test_a_job_that_exceeds_its_estimate_restarts_in_tiles():
    y, x = np.mgrid[:1200, :1000]
    plane_dem = write_raster("plane.tif", (0.1 * y + 0.01 * x).astype(np.float32))
    job = ("--products", "area,channels", "--channel-area")
    limit = ("--memory", "230M")
    run_thalweg("map", plane_dem, "sparse", *job, 1e9, *limit)
    assert "tiling" not in read_report("sparse")

    run_thalweg("map", plane_dem, "untiled", *job, 1)
    run_thalweg("map", plane_dem, "dense", *job, 1, *limit)
    assert "tiling" in read_report("dense")
    assert "tiling" not in read_report("untiled")
    assert_same_maps("untiled", "dense")
    assert not list_scratch_directories("dense")

    output = run_expecting_error(
        "map", plane_dem, "with-shadow", "--products", "channels,shadow", "--channel-area", 1, *limit
    )
    assert "pits and channels need more than" in output
    assert not Path("with-shadow").exists()


@pytest.fixture
def slow_dem():
    return write_raster("dem.tif", create_rough_hills(1500, 500))


def interrupt_job(signal_number, *arguments, stage="landings"):
    with start_and_pause_at_stage(stage, *arguments, *TILE_OPTIONS) as job:
        job.send_signal(signal_number)
        job.send_signal(signal.SIGCONT)
        output = job.stdout.read()
    assert job.returncode != 0
    return output


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_job_resumes_from_its_finished_stages(signal_number, slow_dem):
    output = interrupt_job(signal_number, "map", slow_dem, "map")
    (scratch_directory,) = list_scratch_directories("map")
    assert signal_number == signal.SIGKILL or scratch_directory.name in output
    assert not list(Path("map").glob("*.tif"))

    assert "resuming" in run_thalweg("map", slow_dem, "map", "--tile-rows", 512).stderr
    assert not {"drainage", "area", "incision", "channels"} & read_report("map")["seconds"].keys()
    run_thalweg("map", slow_dem, "untiled")
    assert_same_maps("untiled", "map")


def test_a_job_resumes_with_a_product_that_needs_more_of_a_finished_stage(slow_dem):
    job = ("map", slow_dem, "map", "--products", "basins,network")
    interrupt_job(signal.SIGKILL, *job, stage="reach profiles")
    run_thalweg("map", slow_dem, "map", "--products", "hand", *TILE_OPTIONS)
    assert "landings" in read_report("map")["tiling"]["resumed"]
    run_thalweg("map", slow_dem, "untiled", "--products", "hand")
    assert_same_maps("untiled", "map")


def test_a_changed_option_invalidates_only_the_stages_that_depend_on_it(slow_dem):
    interrupt_job(signal.SIGKILL, "map", slow_dem, "map")
    assert "have changed" in run_thalweg("map", slow_dem, "map", *TILE_OPTIONS, "--sensitivity", 2).stderr
    assert read_report("map")["seconds"].keys() & {"drainage", "area", "channels"} == {"channels"}
    run_thalweg("map", slow_dem, "untiled", "--sensitivity", 2)
    assert_same_maps("untiled", "map")


@pytest.mark.parametrize("changed_file", ["dem.tif", "mask.tif"])
def test_a_changed_mosaic_source_or_option_file_invalidates_checkpoints(changed_file, slow_dem):
    gdal.Translate("dem.vrt", str(slow_dem)).FlushCache()
    write_raster("mask.tif", np.ones((1500, 500), np.float32))
    job = ("map", "dem.vrt", "map", "--mask", "mask.tif")
    interrupt_job(signal.SIGINT, *job)
    original_status = Path(changed_file).stat()
    dataset = gdal.Open(changed_file, gdal.GA_Update)
    dataset.GetRasterBand(1).WriteArray(np.zeros((50, 50)), 200, 700)
    del dataset
    os.utime(changed_file, (original_status.st_atime, original_status.st_mtime + 0.001))
    output = run_thalweg(*job, *TILE_OPTIONS).stderr
    assert "have changed" in output
    assert "resuming" not in output
    run_thalweg("map", "dem.vrt", "untiled", "--mask", "mask.tif")
    assert_same_maps("untiled", "map")


@pytest.mark.parametrize("first_index", range(3))
@pytest.mark.sanitize
def test_damaged_scratch_files_are_computed_again(first_index, slow_dem):
    interrupt_job(signal.SIGKILL, "map", slow_dem, "map", "--scratch", "scratch")
    (scratch_directory,) = list_scratch_directories("scratch")
    for index, path in enumerate(sorted(scratch_directory.iterdir())):
        if index % 3 == first_index:
            os.truncate(path, max(path.stat().st_size - 100, 0))
    run_thalweg("map", slow_dem, "map", *TILE_OPTIONS, "--scratch", "scratch")
    run_thalweg("map", slow_dem, "untiled")
    assert_same_maps("untiled", "map")
    assert list_scratch_directories("scratch") == []


def pause_with_mapped_scratch_files(job):
    """Stops `job` while it maps scratch files, and returns their paths."""
    while job.poll() is None:
        job.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, job.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        lines = Path(f"/proc/{job.pid}/maps").read_text().splitlines()
        if paths := {Path(line.split(maxsplit=5)[5]) for line in lines if "thalweg-scratch" in line}:
            return paths
        job.send_signal(signal.SIGCONT)
        time.sleep(0.001)
    raise AssertionError("the job ended without mapping a scratch file")


@pytest.mark.parametrize(
    ("stage", "damage_file"),
    [
        ("drainage", lambda path: os.truncate(path, 0)),
        ("area", lambda path: os.truncate(path, path.stat().st_size // 2)),
        ("area", lambda path: os.truncate(path, path.stat().st_size - 1)),
        ("area", Path.unlink),
    ],
    ids=["emptied", "halved", "one byte short", "deleted"],
)
def test_a_scratch_file_damaged_mid_run_is_an_error_and_is_never_checkpointed(
    stage, damage_file, slow_dem, capfd
):
    with start_and_pause_at_stage(stage, "map", slow_dem, "map", *TILE_OPTIONS) as job:
        for path in pause_with_mapped_scratch_files(job):
            damage_file(path)
        job.send_signal(signal.SIGCONT)
        job.communicate(timeout=120)
    assert job.returncode == 1
    assert "truncated, deleted or unreadable" in capfd.readouterr().err
    assert not list(Path("map").glob("*.*"))

    run_thalweg("map", slow_dem, "map", *TILE_OPTIONS)
    run_thalweg("map", slow_dem, "untiled")
    assert_same_maps("untiled", "map")


def test_a_damaged_checkpoint_preserves_those_that_share_its_grids(slow_dem):
    interrupt_job(signal.SIGKILL, "map", slow_dem, "map")
    (scratch_directory,) = list_scratch_directories("map")
    checkpoint = scratch_directory / "flow field.stage"
    os.truncate(checkpoint, checkpoint.stat().st_size - 1)
    run_thalweg("map", slow_dem, "map", *TILE_OPTIONS)
    resumed = set(read_report("map")["tiling"]["resumed"])
    assert resumed & {"flow field", "drainage", "channels"} == {"drainage", "channels"}
    run_thalweg("map", slow_dem, "untiled")
    assert_same_maps("untiled", "map")


def test_a_full_scratch_disk_is_an_error_after_which_the_job_resumes(slow_dem):
    """A file size limit fails like a full disk. Only the sums of negative weights exceed this limit."""
    limit = 5_000_000
    weights = write_raster("weights.tif", np.full((1500, 500), -1, np.float32))
    arguments = ("area", slow_dem, "area.tif", "--weights", weights, *TILE_OPTIONS)
    output = run_thalweg(
        *arguments, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    ).stderr
    assert "--scratch" in output.splitlines()[-1]
    assert not Path("area.tif").exists()
    assert "resuming" in run_thalweg(*arguments).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["area.tif", "dem.tif", "weights.tif"]


def test_job_that_fails_before_any_stage_leaves_no_output_directory():
    write_raster("empty.tif", np.full((200, 20), np.nan, np.float32))
    assert "no cell with data" in run_expecting_error("map", "empty.tif", "map", *TILE_OPTIONS)
    assert not Path("map").exists()


@pytest.mark.parametrize(
    "job", [("sky-view",), ("area", "--method", "trace"), ("water-depth", "--rain", 5, "--duration", 9)]
)
def test_products_that_require_the_full_grid_reject_tiles(job, dem):
    assert "cannot work in tiles" in run_expecting_error(job[0], dem, "out.tif", *job[1:], *TILE_OPTIONS)


def test_the_scratch_directory_is_relative_to_the_job_file(dem):
    Path("jobs").mkdir()
    Path("jobs/job.json").write_text(json.dumps({"scratch": "temporary", "tile-rows": 128}))
    run_thalweg("filled", dem, "filled.tif", "--config", "jobs/job.json")
    assert Path("jobs/temporary").is_dir()
    assert "cannot create a scratch directory" in run_expecting_error(
        "filled", dem, "other.tif", *TILE_OPTIONS, "--scratch", dem
    )
