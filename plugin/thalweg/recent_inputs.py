"""Remembers the DEM that was last used, and chooses the DEM that dialogs and map tools offer."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis import utils
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsHillshadeRenderer,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QObject, QThread, pyqtSignal

from .credentials import may_hold_credentials

#: The project entry that holds the layer id, or the path, of the DEM.
DEM_ENTRY = ("thalweg", "dem")
#: Offered where QGIS would otherwise select a raster that is no DEM.
DEM_PLACEHOLDER = "(choose a DEM)"


class RecentInputs(QObject):
    dem_changed = pyqtSignal()
    #: Emits the parameter values of a finished "Map landscape".
    map_finished = pyqtSignal(object)


recent_inputs = RecentInputs()


def is_main_thread() -> bool:
    """Only that thread may use the project. A model creates and runs its algorithms in another."""
    return QThread.currentThread() == QgsApplication.instance().thread()


def _may_be_dem(layer: QgsMapLayer) -> bool:
    """False for Thalweg's own products, tiled maps and colour images."""
    if not isinstance(layer, QgsRasterLayer) or not layer.isValid() or layer.width() == 0:
        return False
    provider = layer.dataProvider()
    if layer.bandCount() >= 3 and provider.dataType(1) == Qgis.DataType.Byte:
        return False
    # Unlike GDAL, the provider need not open the source again.
    return "THALWEG_PRODUCT=" not in provider.htmlMetadata()


def _is_hillshade(layer: QgsRasterLayer) -> bool:
    return isinstance(layer.renderer(), QgsHillshadeRenderer)


def _get_last_dem(project: QgsProject) -> tuple[QgsMapLayer | None, str]:
    """Returns its layer, if it has one, and its source."""
    reference = project.readEntry(*DEM_ENTRY)[0]
    layer = project.mapLayer(reference)
    return layer, reference if layer is None else layer.source()


def list_dem_layers(project: QgsProject) -> list[QgsRasterLayer]:
    """Returns the layers that may be a DEM, the likeliest first. A second view as hillshade is omitted."""
    last_layer, last_source = _get_last_dem(project)
    active_layer = utils.iface.activeLayer() if utils.iface is not None else None
    layers = list(filter(_may_be_dem, project.layerTreeRoot().layerOrder()))
    plain_sources = {layer.source() for layer in layers if not _is_hillshade(layer)}
    return sorted(
        (layer for layer in layers if not (_is_hillshade(layer) and layer.source() in plain_sources)),
        key=lambda layer: (layer is not last_layer, layer.source() != last_source, layer is not active_layer),
    )


def choose_default_dem(project: QgsProject) -> str | None:
    """Returns a value for a dialog's DEM parameter, or None if the project has no layer."""
    last_layer, last_source = _get_last_dem(project)
    layers = list_dem_layers(project)
    is_listed = any(layer.source() == last_source for layer in layers)
    if last_layer is None and not is_listed and Path(last_source).is_file():
        return last_source
    if layers:
        return layers[0].id()
    return DEM_PLACEHOLDER if project.count() else None


def get_dem_reference(project: QgsProject | None, layer: QgsRasterLayer) -> str:
    """Returns what remember_dem() takes. It is empty for a product, and for a source that may be private."""
    if project is None or not _may_be_dem(layer):
        return ""
    if project.mapLayer(layer.id()) is not None:
        return layer.id()
    source = layer.source()
    return source if not may_hold_credentials(source) and Path(source).is_file() else ""


def remember_dem(project: QgsProject, reference: str) -> None:
    if reference and reference != project.readEntry(*DEM_ENTRY)[0]:
        project.writeEntry(*DEM_ENTRY, reference)
        recent_inputs.dem_changed.emit()


def replace_layers_with_ids(values: dict[str, Any]) -> dict[str, Any]:
    """A layer object may be deleted while its value is remembered."""
    return {key: value.id() if isinstance(value, QgsMapLayer) else value for key, value in values.items()}
