"""The feature that answers a click: its figures as text, and its copy in a layer."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFillSymbol,
    QgsGeometry,
    QgsLineSymbol,
    QgsProject,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QLocale

from .click_inputs import CATCHMENT_PRODUCT

RESULT_COLOUR = "#d9480f"
#: The custom property that marks a layer of kept results, with their product.
LAYER_PROPERTY = "thalweg/kept_product"
MEMORY_FIELD_TYPES = {"integer": "int8", "real": "double", "text": "string"}
#: Fields that relate several points, or that the map and the notices already show.
HIDDEN_FIELDS = (
    "watershed",
    "downstream",
    "snapped_m",
    "outlet_x",
    "outlet_y",
    "snap_ambiguous",
    "seed",
    "direction",
    "steps",
)
#: Any other field is labelled by its name.
FIELD_LABELS = {
    "edge_cut": "Cut by the DEM's edge",
    "slope_1085": "Its 10–85 slope",
    "concentration_time_min": "Time of concentration",
    "water_body_fraction": "Lakes and rivers",
    "closed_area_m2": "Closed basins that spill in",
    "ending": "Ends at",
}
PERCENTAGE_FIELDS = ("slope_1085", "mean_slope", "water_body_fraction")


@dataclass(frozen=True)
class ClickResult:
    product: str
    crs: QgsCoordinateReferenceSystem
    geometry: QgsGeometry
    field_types: dict[str, str]
    attributes: dict[str, Any]

    @classmethod
    def parse(cls, product: str, crs: QgsCoordinateReferenceSystem, layer: dict[str, Any]) -> ClickResult:
        """`layer` is one of the engine's answer, with one feature."""
        (feature,) = layer["features"]
        geometry = QgsGeometry()
        geometry.fromWkb(bytes.fromhex(feature["geometry"]))
        field_types = {field["name"]: field["type"] for field in layer["fields"]}
        return cls(product, crs, geometry, field_types, dict(zip(field_types, feature["values"])))

    @property
    def is_catchment(self) -> bool:
        return self.product == CATCHMENT_PRODUCT


def format_number(value: float) -> str:
    """Rounds to three significant digits, to at most three decimals, and to no more than whole units."""
    decimal_count = min(max(2 - math.floor(math.log10(abs(value))), 0), 3) if value else 0
    return QLocale().toString(float(value), "f", decimal_count)


def format_length(metres: float) -> str:
    return f"{format_number(metres / 1000)} km" if metres >= 10_000 else f"{format_number(metres)} m"


def _format_value(name: str, value: Any) -> str:
    if value is None or isinstance(value, str):
        return (value or "–").replace("-", " ")
    if name == "edge_cut":
        return "yes" if value else "no"
    if name in PERCENTAGE_FIELDS:
        return f"{format_number(100 * value)} %"
    if name == "concentration_time_min":
        return f"{format_number(value / 60)} h" if value >= 180 else f"{format_number(value)} min"
    if name.endswith("_m2"):
        return f"{format_number(value / 1e6)} km²" if value >= 1e5 else f"{format_number(value)} m²"
    if name.endswith("elevation_m"):
        return f"{QLocale().toString(float(value), 'f', 1)} m"
    return format_length(value) if name.endswith("_m") else format_number(value)


def list_figures(result: ClickResult) -> list[tuple[str, str]]:
    """Returns the label and the text of each figure to show."""
    return [
        (
            FIELD_LABELS.get(name)
            or name.removesuffix("_m2").removesuffix("_m").replace("_", " ").capitalize(),
            _format_value(name, value),
        )
        for name, value in result.attributes.items()
        if name not in HIDDEN_FIELDS
    ]


def _create_layer(result: ClickResult) -> QgsVectorLayer:
    geometry_type = QgsWkbTypes.displayString(QgsWkbTypes.multiType(result.geometry.wkbType()))
    fields = [f"field={quote(name)}:{MEMORY_FIELD_TYPES[kind]}" for name, kind in result.field_types.items()]
    options = QgsVectorLayer.LayerOptions()
    options.skipCrsValidation = True
    name = "Catchments" if result.is_catchment else "Flow paths"
    layer = QgsVectorLayer(f"{geometry_type}?{'&'.join(fields)}", name, "memory", options)
    layer.setCrs(result.crs)
    layer.setCustomProperty(LAYER_PROPERTY, result.product)
    if result.is_catchment:
        style = {"color": "123,44,191,40", "outline_color": "#7b2cbf", "outline_width": "0.5"}
        layer.renderer().setSymbol(QgsFillSymbol.createSimple(style))
    else:
        layer.renderer().setSymbol(QgsLineSymbol.createSimple({"color": "#7b2cbf", "width": "0.6"}))
    return layer


def keep_result(result: ClickResult, project: QgsProject) -> QgsVectorLayer:
    """Appends the feature to the scratch layer of its kind, which is created if the project has none."""
    matching_layers = (
        layer
        for layer in project.mapLayers().values()
        if layer.customProperty(LAYER_PROPERTY) == result.product
        and layer.providerType() == "memory"
        and layer.crs() == result.crs
        and set(result.attributes) <= set(layer.fields().names())
    )
    layer = next(matching_layers, None)
    if layer is None:
        layer = project.addMapLayer(_create_layer(result), False)
        project.layerTreeRoot().insertLayer(0, layer)
    feature = QgsFeature(layer.fields())
    geometry = QgsGeometry(result.geometry)
    geometry.convertToMultiType()
    feature.setGeometry(geometry)
    for name, value in result.attributes.items():
        feature[name] = value
    # The engine numbers each click 1.
    id_field = "watershed" if result.is_catchment else "seed"
    feature[id_field] = max(filter(None, layer.uniqueValues(layer.fields().indexOf(id_field))), default=0) + 1
    if layer.isEditable():
        layer.addFeature(feature)
    else:
        layer.dataProvider().addFeature(feature)
    layer.updateExtents()
    layer.triggerRepaint()
    return layer
