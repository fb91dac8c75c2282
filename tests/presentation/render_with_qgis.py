"""Loads each layer with its default style in QGIS, and prints what QGIS draws as JSON.

A raster is rendered to NAME.png, at one pixel per cell. A vector layer is named SOURCE@SCALE, and is
drawn in a project of its own CRS; a negative SCALE is for a project without a CRS.
"""

import json
import sys
from pathlib import Path

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsExpressionContextUtils,
    QgsMapSettings,
    QgsRasterLayer,
    QgsRectangle,
    QgsRenderContext,
    QgsSymbolLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize

PROPERTIES = {
    "width": QgsSymbolLayer.Property.PropertyStrokeWidth,
    "size": QgsSymbolLayer.Property.PropertySize,
    "colour": QgsSymbolLayer.Property.PropertyFillColor,
}


def describe_raster(path):
    layer = QgsRasterLayer(path)
    block = layer.renderer().block(1, layer.extent(), layer.width(), layer.height())
    block.image().save(Path(path).stem + ".png")
    return {"renderer": layer.renderer().type()}


def describe_symbol(symbol, context):
    symbol_layer = symbol.symbolLayer(0)
    properties = symbol_layer.dataDefinedProperties()
    values = {
        name: properties.value(key, context) for name, key in PROPERTIES.items() if properties.isActive(key)
    }
    return {"colour": symbol_layer.color().name(), "symbol_layer_count": symbol.symbolLayerCount(), **values}


def create_map_settings(layer, scale):
    """Returns a map of 1000 x 1000 pixels at 96 per inch, for a layer whose unit is the metre."""
    settings = QgsMapSettings()
    settings.setOutputSize(QSize(1000, 1000))
    settings.setOutputDpi(96)
    settings.setDestinationCrs(layer.crs() if scale > 0 else QgsCoordinateReferenceSystem())
    side = abs(scale) * 1000 / 96 * 0.0254
    settings.setExtent(QgsRectangle(0, 0, side, side))
    return settings


def describe_features(name):
    """Returns the fields and the symbol of each feature that is drawn at the scale."""
    source, _, scale = name.rpartition("@")
    layer = QgsVectorLayer(source)
    assert layer.isValid(), source
    settings = create_map_settings(layer, float(scale))
    if not layer.isInScaleRange(settings.scale()):
        return []
    context = QgsRenderContext.fromMapSettings(settings)
    context.expressionContext().appendScope(QgsExpressionContextUtils.mapSettingsScope(settings))
    context.expressionContext().setFields(layer.fields())
    renderer = layer.renderer().clone()
    renderer.startRender(context, layer.fields())
    drawn = []
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        fields = dict(zip(layer.fields().names(), feature.attributes()))
        for symbol in renderer.symbolsForFeature(feature, context):
            drawn.append(fields | describe_symbol(symbol, context.expressionContext()))
    renderer.stopRender(context)
    return drawn


application = QgsApplication([], False)
application.initQgis()
styles = {
    name: describe_raster(name) if name.endswith(".tif") else describe_features(name) for name in sys.argv[1:]
}
print(json.dumps(styles, default=str))
application.exitQgis()
