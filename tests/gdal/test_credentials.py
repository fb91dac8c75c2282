"""The driver opens names with credentials, and never shows those to its host."""

import sys
from pathlib import Path

import pytest
from helpers import create_valley, read_raster
from hosts import run_host
from numpy.testing import assert_array_equal
from private_server import SECRET, find_files_containing

pytestmark = pytest.mark.usefixtures("valley_dem")


def test_descriptions_metadata_and_errors_hold_no_credentials(private_host):
    url = f"/vsicurl/http://{private_host}/valley.tif?sig={SECRET}"
    Path("out").mkdir()
    run_host("gdal_translate", "-outsize", "100%", "100%", f"THALWEG:filled:{url}", "out/filled.tif")
    run_host("gdal_translate", f"THALWEG:filled:{url}", "out/filled.vrt")
    assert_array_equal(read_raster("out/filled.tif"), create_valley(21))
    assert find_files_containing("out", SECRET) == []
    assert SECRET not in run_host("gdalinfo", f"THALWEG:{url}").stdout
    errors = run_host("gdalinfo", f"THALWEG:filled:{url.replace('valley', 'no')}", succeeds=False).stderr
    (message,) = (line for line in errors.splitlines() if "Thalweg:" in line)
    assert SECRET not in message


def test_subdatasets_open_with_the_credentials_of_their_listing(private_host):
    script = (
        "import sys; from osgeo import gdal\n"
        "names = [name for name, _ in gdal.Open(sys.argv[1]).GetSubDatasets()]\n"
        "gdal.Translate('filled.tif', next(name for name in names if ':filled' in name))"
    )
    run_host(sys.executable, "-c", script, f"THALWEG:/vsicurl/http://{private_host}/valley.tif?sig={SECRET}")
    assert_array_equal(read_raster("filled.tif"), create_valley(21))
