"""A DEM's height unit, as other programs spell and store it."""

import pytest
from helpers import create_valley, run_expecting_error, run_thalweg, write_raster
from osgeo import gdal


def write_dem(unit="", attribute=None):
    path = write_raster("dem.tif", create_valley(21))
    dataset = gdal.Open(str(path), gdal.GA_Update)
    dataset.GetRasterBand(1).SetUnitType(unit)
    if attribute:
        dataset.GetRasterBand(1).SetMetadataItem("units", attribute)
    return path


@pytest.mark.parametrize(
    ("unit", "attribute", "expected"),
    [
        ("m.a.s.l.", None, "m"),
        ("mAOD", None, "m"),
        ("elevation (cm)", None, "cm"),
        ("feet above NGVD 1929", None, "ft"),
        ("0.1 m above MSL (EGM2008)", None, "0.1 m"),
        ("", "cm", "cm"),
    ],
)
def test_unit_is_read(unit, attribute, expected):
    run_thalweg("filled", write_dem(unit, attribute), "filled.tif")
    dataset = gdal.Open("filled.tif")
    assert dataset.GetRasterBand(1).GetUnitType() == expected


@pytest.mark.parametrize("unit", ["m 100", "elevation (0.1 m)", "m above ground"])
def test_unknown_words_are_refused(unit):
    assert "not a known length" in run_expecting_error("filled", write_dem(unit), "filled.tif")
