"""The plugin copies a raster to a GeoTIFF if, and only if, the engine cannot open it."""

import gzip
import json
from pathlib import Path

import pytest
from helpers import create_valley, read_raster
from numpy.testing import assert_array_equal
from osgeo import gdal
from qgis.core import QgsRasterLayer
from test_provider import install_mock_engine, run_algorithm

pytestmark = pytest.mark.usefixtures("project", "valley_dem")


@pytest.mark.parametrize(
    ("name", "is_copied"),
    [
        ("dem.img", False),
        ("dem.img.vrt", False),
        ("dem.pix", True),
        ("dem.pix.vrt", True),
        ("lzma.tif", True),
        ("/vsigzip/dem.tif.gz", True),
    ],
)
def test_only_unreadable_rasters_are_copied(name, is_copied, monkeypatch):
    for source in ("dem.img", "dem.pix"):
        gdal.Translate(source, "valley.tif")
        gdal.BuildVRT(f"{source}.vrt", source)
    gdal.Translate("lzma.tif", "valley.tif", creationOptions=["COMPRESS=LZMA"])
    Path("dem.tif.gz").write_bytes(gzip.compress(Path("valley.tif").read_bytes()))
    readers = {
        "drivers": ["GTiff", "HFA", "VRT"],
        "tiff_compressions": ["ZSTD"],
        "file_systems": ["/vsizip/"],
    }
    description = json.dumps({"readers": readers})
    install_mock_engine(
        monkeypatch, f"""[ "$1" = describe ] && exec echo '{description}'; echo "$@" >arguments"""
    )
    name = name if name.startswith("/vsi") else str(Path(name).resolve())
    output = run_algorithm("filled", INPUT=QgsRasterLayer(name))["OUTPUT"]
    assert_array_equal(read_raster(output), create_valley(21))
    assert (Path("arguments").read_text().split()[-2] != name) == is_copied


def test_the_engine_lists_its_readers(catalogue):
    readers = catalogue["readers"]
    assert {"GTiff", "HFA", "VRT"} <= set(readers["drivers"])
    assert "GeoJSON" not in readers["drivers"]
    assert {"DEFLATE", "ZSTD"} <= set(readers["tiff_compressions"])
    assert "/vsizip/" in readers["file_systems"]
