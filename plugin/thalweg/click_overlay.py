"""Draws the result of a click on the map canvas, which needs no layer to be rendered again."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsPointXY, QgsWkbTypes
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtGui import QColor

from .click_results import RESULT_COLOUR, ClickResult


class ClickOverlay:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self._result: ClickResult | None = None
        self.shape = QgsRubberBand(canvas, QgsWkbTypes.GeometryType.PolygonGeometry)
        self.shape.setStrokeColor(QColor(RESULT_COLOUR))
        self.shape.setSecondaryStrokeColor(QColor(255, 255, 255, 170))
        self._origin = self._create_marker(RESULT_COLOUR, "white")
        self._cursor = self._create_marker("white", RESULT_COLOUR)
        canvas.destinationCrsChanged.connect(self._redraw)

    def _create_marker(self, fill_colour: str, stroke_colour: str) -> QgsRubberBand:
        marker = QgsRubberBand(self._canvas, QgsWkbTypes.GeometryType.PointGeometry)
        marker.setIcon(QgsRubberBand.IconType.ICON_CIRCLE)
        marker.setIconSize(11)
        marker.setWidth(2)
        marker.setFillColor(QColor(fill_colour))
        marker.setStrokeColor(QColor(stroke_colour))
        return marker

    def show_result(self, result: ClickResult | None) -> None:
        self._result = result
        self._redraw()

    def show_cursor(self, point: QgsPointXY | None) -> None:
        """Marks a point of the result, in the result's CRS."""
        self._move_marker(self._cursor, point)

    def _move_marker(self, marker: QgsRubberBand, point: QgsPointXY | None) -> None:
        marker.reset(QgsWkbTypes.GeometryType.PointGeometry)
        if point is not None and self._result is not None:
            marker.setToGeometry(QgsGeometry.fromPointXY(point), self._result.crs)

    def _redraw(self) -> None:
        result, origin = self._result, None
        self.shape.reset()
        if result is not None:
            fill_colour = QColor(RESULT_COLOUR)
            fill_colour.setAlpha(45)
            self.shape.setFillColor(fill_colour)
            self.shape.setWidth(2 if result.is_catchment else 3)
            self.shape.setToGeometry(result.geometry, result.crs)
            if result.is_catchment:
                origin = QgsPointXY(result.attributes["outlet_x"], result.attributes["outlet_y"])
            else:
                origin = QgsPointXY(result.geometry.vertexAt(0))
        self._move_marker(self._origin, origin)
        self.show_cursor(None)

    def remove(self) -> None:
        self._canvas.destinationCrsChanged.disconnect(self._redraw)
        for item in (self.shape, self._origin, self._cursor):
            self._canvas.scene().removeItem(item)
