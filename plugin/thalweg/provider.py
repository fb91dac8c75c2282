"""The provider: "Map landscape" and an algorithm for each product."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingDestinationParameter,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingProvider,
)
from qgis.PyQt.QtGui import QIcon

from . import engine
from .algorithms import ICON, MapAlgorithm, ProductAlgorithm
from .catalogue import load_catalogue
from .destinations import RASTER_DRIVERS, pair_with_drivers


def _merge_extensions(extension_lists: Iterable[list[str]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(extension_lists)))


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "thalweg"

    def name(self) -> str:
        return "Thalweg"

    def versionInfo(self) -> str:
        return load_catalogue().version

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        label = "The thalweg command (empty to search for it)"
        ProcessingConfig.addSetting(Setting(self.name(), engine.SETTING, label, "", valuetype=Setting.FILE))
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(engine.SETTING)

    def loadAlgorithms(self) -> None:
        self.addAlgorithm(MapAlgorithm())
        for product in load_catalogue().products:
            self.addAlgorithm(ProductAlgorithm(product))

    def warningMessage(self) -> str:
        return "" if engine.list_candidates() else engine.format_missing_engine_message()

    def supportsNonFileBasedOutput(self) -> bool:
        return False

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return _merge_extensions(product.extensions for product in load_catalogue().products)

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[Any]:
        """QGIS 4 calls this and defaultRasterFileFormat(), in place of the methods for extensions."""
        return pair_with_drivers(self.supportedOutputRasterLayerExtensions())

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return _merge_extensions(product.vector_extensions for product in load_catalogue().products)

    def isSupportedOutputValue(
        self, value: Any, parameter: QgsProcessingDestinationParameter, context: QgsProcessingContext
    ) -> tuple[bool, str]:
        """Accepts a file of any format, offered or not. The engine rejects one that would lose data."""
        is_definition = isinstance(value, QgsProcessingOutputLayerDefinition)
        if Path(str(value.sink.staticValue() if is_definition else value)).suffix[1:].isalnum():
            return True, ""
        return super().isSupportedOutputValue(value, parameter, context)

    def defaultRasterFileExtension(self) -> str:
        return "tif"

    def defaultRasterFileFormat(self) -> str:
        return RASTER_DRIVERS[self.defaultRasterFileExtension()]

    def defaultVectorFileExtension(self, hasGeometry: bool = True) -> str:
        return "gpkg"
