"""Functions shared by the tests of Thalweg's host programs, GDAL and QGIS."""

import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from helpers import BUILD, read_features, read_raster, write_raster
from landscapes import generate_landscape
from numpy.testing import assert_array_equal
from osgeo import gdal

DRIVER_DIRECTORY = BUILD / "gdalplugins"
PLUGIN_DIRECTORY = BUILD / "qgis"
# Debian's wrapper for qgis_process passes an option that qgis_process rejects.
QGIS_PROCESS = (
    shutil.which("qgis_process.bin", path=Path(shutil.which("qgis") or "").parent) or "qgis_process"
)
LONG_JOB_ENVIRONMENT = {"THALWEG_NUM_THREADS": "1"}
SPECIAL_CHARACTER_DIRECTORY = "données 地形"
SPECIAL_CHARACTER_FILE_NAME = "é a:b,'c'=%d.tif"


def run_host(*command, succeeds=True, env=None, **options):
    """Runs a program with the driver and plugin on its search paths. Death by a signal always fails."""
    host_environment = {
        "GDAL_DRIVER_PATH": str(DRIVER_DIRECTORY),
        "QGIS_PLUGINPATH": str(PLUGIN_DIRECTORY),
        "QT_QPA_PLATFORM": "offscreen",
    }
    result = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, **host_environment, **(env or {})},
        timeout=900,
        check=False,
        **options,
    )
    assert result.returncode >= 0, result.stderr
    assert (result.returncode == 0) == succeeds, result.stdout[-3000:] + result.stderr[-3000:]
    return result


def create_qgis_profile(directory):
    """Writes a profile with the plugin enabled and no news or update checks. Returns its environment."""
    path = Path(directory, "profiles/default/QGIS/QGIS3.ini")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "[PythonPlugins]\nprocessing=true\nthalweg=true\n"
        "[core]\nNewsFeed\\httpsfeedqgisorg\\disabled=true\nhttpsfeedqgisorg\\disabled=true\n"
        "[plugins]\nautomatically-check-for-updates=false\n"
    )
    return {"QGIS_CUSTOM_CONFIG_PATH": str(Path(directory).resolve())}


def load_driver():
    """Registers the GDAL driver in this process."""
    gdal.SetConfigOption("GDAL_DRIVER_PATH", str(DRIVER_DIRECTORY))
    gdal.AllRegister()
    gdal.SetConfigOption("GDAL_DRIVER_PATH", None)
    assert gdal.GetDriverByName("THALWEG") is not None


@functools.cache
def generate_small_heights():
    with tempfile.TemporaryDirectory() as directory:
        landscape = generate_landscape(
            f"{directory}/dem.tif", size=270, cell=2, valley_spacing=50, noise=0.05, seed=3
        )
        return read_raster(landscape.dem_path)[:90]


def write_small_dem(path, **georeference):
    """Writes 270 x 90 cells with a few confluences and a nodata hole. It is wider than one GDAL block."""
    heights = generate_small_heights().astype(np.float32)
    heights[40:43, 60:64] = np.nan
    return write_raster(path, heights, **georeference)


def write_long_job_dem(path):
    """Writes a level DEM whose sky-view job, in LONG_JOB_ENVIRONMENT, is estimated to be worth a GPU."""
    return write_raster(path, np.zeros((900, 900), np.float32))


def install_crashing_gpu_driver(directory, phase):
    """Builds a driver that aborts in `phase`, "loading" or "use". Returns an environment with it and PoCL."""
    directory = Path(directory).resolve()
    directory.mkdir()
    source = Path(__file__).with_name("gdal") / "crashing_gpu.cpp"
    prefix = Path(os.environ.get("CONDA_PREFIX", "/"))
    compiler = [
        os.environ.get("CXX", "c++"),
        "-shared",
        "-fPIC",
        f"-I{prefix}/include",
        f"-DCRASH_IN_{phase.upper()}",
    ]
    subprocess.run([*compiler, source, "-o", directory / "gpu.so"], check=True)
    (directory / "gpu.icd").write_text(str(directory / "gpu.so"))
    shutil.copy(prefix / "etc/OpenCL/vendors/pocl.icd", directory)
    return {"OCL_ICD_VENDORS": str(directory)}


def assert_same_raster(actual_path, expected_path):
    actual, expected = gdal.Open(str(actual_path)), gdal.Open(str(expected_path))
    assert_array_equal(actual.ReadAsArray(), expected.ReadAsArray(), str(actual_path))
    assert actual.GetGeoTransform() == expected.GetGeoTransform()
    assert actual.GetSpatialRef().IsSame(expected.GetSpatialRef())
    bands = [dataset.GetRasterBand(1) for dataset in (actual, expected)]
    assert len({(band.DataType, str(band.GetNoDataValue()), band.GetUnitType()) for band in bands}) == 1


def assert_same_features(actual_path, expected_path, layer=0):
    def read_comparable_features(name):
        rows = read_features(name, layer)
        return [
            {**row, "geometry": row["geometry"] and bytes(row["geometry"].ExportToIsoWkb())} for row in rows
        ]

    assert read_comparable_features(actual_path) == read_comparable_features(expected_path), (
        actual_path,
        layer,
    )
    datasets = [gdal.OpenEx(str(name), gdal.OF_VECTOR) for name in (actual_path, expected_path)]
    actual, expected = (dataset.GetLayer(layer).GetSpatialRef() for dataset in datasets)
    assert actual.IsSame(expected) if actual else expected is None
