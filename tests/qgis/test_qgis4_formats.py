"""The methods that only QGIS 4 calls, which no QGIS in the tests reaches."""

from unittest import mock

import pytest
from qgis.core import QgsProcessingException, QgsRasterFileWriter


def test_raster_formats_pair_each_extension_with_its_driver(application):
    provider = application.processingRegistry().providerById("thalweg")
    pairs = provider.supportedOutputRasterLayerFormatAndExtensions()
    assert pairs[0] == (provider.defaultRasterFileFormat(), "tif") == ("GTiff", "tif")
    assert [extension for _, extension in pairs] == provider.supportedOutputRasterLayerExtensions()
    assert all(extension in QgsRasterFileWriter.extensionsForFormat(driver) for driver, extension in pairs)
    output = provider.algorithm("horizon").parameterDefinition("OUTPUT")
    assert output.supportedOutputRasterLayerFormatAndExtensions() == [("GTiff", "tif"), ("HFA", "img")]


@pytest.mark.usefixtures("application")
def test_a_format_that_the_extension_does_not_imply_is_rejected():
    from thalweg.destinations import check_requested_format

    for driver in ("", "GTIFF"):
        check_requested_format(mock.Mock(**{"format.return_value": driver}), "area.tif")
    with pytest.raises(QgsProcessingException, match="as GTiff, not as COG"):
        check_requested_format(mock.Mock(**{"format.return_value": "COG"}), "area.tif")
