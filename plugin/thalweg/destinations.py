"""Output parameters that offer only the formats in which the engine can write their product."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import (
    QgsProcessingException,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterVectorDestination,
)

#: The GDAL driver that the engine chooses for each raster extension of the catalogue.
RASTER_DRIVERS = {
    "tif": "GTiff",
    "img": "HFA",
    "nc": "netCDF",
    "asc": "AAIGrid",
    "sdat": "SAGA",
    "gpkg": "GPKG",
}


def pair_with_drivers(extensions: list[str]) -> list[Any]:
    """QGIS 4 lists raster formats as pairs of a driver and an extension, at first as plain tuples."""
    create_pair = getattr(core, "QgsProcessingFormatExtensionPair", lambda *pair: pair)
    return [create_pair(RASTER_DRIVERS[extension], extension) for extension in extensions]


def check_requested_format(destination: Any, path: str) -> None:
    """In QGIS 4 a destination may name a driver, such as COG, that its extension does not imply."""
    is_definition = not isinstance(destination, str) and hasattr(destination, "format")
    driver = destination.format() if is_definition else ""
    implied_driver = RASTER_DRIVERS.get(Path(path).suffix[1:].lower(), driver)
    if driver and driver.lower() != implied_driver.lower():
        raise QgsProcessingException(
            f"Thalweg writes {Path(path).name} as {implied_driver}, not as {driver}; "
            "choose another format, or convert the result."
        )


class RasterDestination(QgsProcessingParameterRasterDestination):
    def __init__(self, name: str, description: str, extensions: list[str]) -> None:
        super().__init__(name, description)
        self.extensions = extensions

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return self.extensions

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[Any]:
        return pair_with_drivers(self.extensions)


class VectorDestination(QgsProcessingParameterVectorDestination):
    def __init__(self, name: str, description: str, extensions: list[str], *, optional: bool = False) -> None:
        super().__init__(name, description, optional=optional, createByDefault=not optional)
        if "fgb" not in extensions:  # That format holds any product but a table without geometry.
            self.setDataType(core.QgsProcessing.SourceType.TypeVector)
        self.extensions = extensions

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return self.extensions
