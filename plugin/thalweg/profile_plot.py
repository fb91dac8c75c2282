"""A chart of the heights along a flow path."""

from __future__ import annotations

import math
from bisect import bisect_left
from itertools import accumulate

from qgis.core import QgsDistanceArea, QgsPointXY, QgsProject
from qgis.PyQt.QtCore import QEvent, QLocale, QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QWidget

from .click_results import RESULT_COLOUR, ClickResult, format_length

MAX_TICK_COUNT = 5
#: Metres. A level path gets an axis of this range.
MIN_AXIS_RANGE = 1.0


def list_ticks(minimum: float, maximum: float) -> list[float]:
    """Returns round values between the limits, 1, 2 or 5 times a power of ten apart."""
    min_step = (maximum - minimum) / MAX_TICK_COUNT
    power = 10 ** math.floor(math.log10(min_step))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= min_step)
    return [index * step for index in range(math.ceil(minimum / step), math.floor(maximum / step) + 1)]


def _format_tick(value: float) -> str:
    return QLocale().toString(float(value), "g", 7)


class ProfilePlot(QWidget):
    #: The vertex under the pointer, in the result's CRS, or None.
    hovered = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setMinimumHeight(220)
        self.setMouseTracking(True)
        self.points: list[QgsPointXY] = []
        self.distances: list[float] = []
        self.heights: list[float] = []
        self._hovered_index: int | None = None

    def set_path(self, result: ClickResult) -> None:
        vertices = list(result.geometry.vertices())
        self.points = [QgsPointXY(vertex) for vertex in vertices]
        self.heights = [vertex.z() for vertex in vertices]
        ruler = QgsDistanceArea()
        ruler.setSourceCrs(result.crs, QgsProject.instance().transformContext())
        if result.crs.isValid():
            ruler.setEllipsoid(result.crs.ellipsoidAcronym())
        offsets = list(accumulate(map(ruler.measureLine, self.points, self.points[1:]), initial=0.0))
        # The axis ends at the engine's length, whatever the CRS's unit.
        scale = result.attributes["length_m"] / offsets[-1] if offsets[-1] > 0 else 0
        self.distances = [offset * scale for offset in offsets]
        self._hovered_index = None
        self.update()

    def _get_frame(self) -> QRectF:
        line_height = self.fontMetrics().height()
        left_margin = self.fontMetrics().horizontalAdvance("8,888.8") + 6
        return QRectF(self.rect()).adjusted(left_margin, 1.5 * line_height, -14, -2.3 * line_height)

    def _get_max_distance(self) -> float:
        return max(self.distances[-1], MIN_AXIS_RANGE)

    def paintEvent(self, _event: QPaintEvent) -> None:
        if not self.points:
            return
        frame, max_distance = self._get_frame(), self._get_max_distance()
        height_range = max(max(self.heights) - min(self.heights), MIN_AXIS_RANGE)
        base = min(self.heights) - 0.08 * height_range
        top = min(self.heights) + 1.04 * height_range

        def locate(distance: float, height: float) -> QPointF:
            return QPointF(
                frame.left() + frame.width() * distance / max_distance,
                frame.bottom() - frame.height() * (height - base) / (top - base),
            )

        painter = QPainter(self)
        painter.fillRect(frame, self.palette().base())
        unit_length = 1000 if max_distance >= 2000 else 1
        for height in list_ticks(base, top):
            self._draw_tick(painter, locate(0, height), _format_tick(height), is_vertical=False)
        for distance in list_ticks(0, max_distance):
            label = _format_tick(distance / unit_length)
            self._draw_tick(painter, locate(distance, base), label, is_vertical=True)
        flags = Qt.AlignmentFlag
        caption = f"Distance downstream ({'m' if unit_length == 1 else 'km'})"
        painter.drawText(self.rect(), flags.AlignHCenter | flags.AlignBottom, caption)
        painter.drawText(self.rect(), flags.AlignLeft | flags.AlignTop, "Height (m)")

        # Heights never rise along a path, so two vertices for each pixel lose nothing.
        stride = max(len(self.points) // (2 * self.width()), 1)
        indices = [*range(0, len(self.points) - 1, stride), -1]
        line = [locate(self.distances[index], self.heights[index]) for index in indices]
        if (index := self._hovered_index) is not None:
            height_text = QLocale().toString(self.heights[index], "f", 1)
            readout = f"{height_text} m at {format_length(self.distances[index])}"
            painter.drawText(self.rect(), flags.AlignRight | flags.AlignTop, readout)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(179, 149, 99, 70))
        painter.drawPolygon(QPolygonF([*line, locate(self.distances[-1], base), locate(0, base)]))
        painter.setPen(QPen(QColor(RESULT_COLOUR), 2))
        painter.drawPolyline(QPolygonF(line))
        if index is not None:
            painter.setBrush(self.palette().base())
            painter.drawEllipse(locate(self.distances[index], self.heights[index]), 4, 4)

    def _draw_tick(self, painter: QPainter, start: QPointF, label: str, *, is_vertical: bool) -> None:
        """Draws a grid line from `start` across the frame, and its label outside the frame."""
        frame, metrics = self._get_frame(), self.fontMetrics()
        label_width = metrics.horizontalAdvance(label)
        if is_vertical:
            end, offset = QPointF(start.x(), frame.top()), QPointF(-label_width / 2, metrics.height())
        else:
            end, offset = (
                QPointF(frame.right(), start.y()),
                QPointF(-label_width - 5, metrics.capHeight() / 2),
            )
        painter.setPen(QColor(128, 128, 128, 60))
        painter.drawLine(start, end)
        painter.setPen(self.palette().text().color())
        painter.drawText(start + offset, label)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        frame = self._get_frame()
        distance = (event.pos().x() - frame.left()) / frame.width() * self._get_max_distance()
        self._hovered_index = min(bisect_left(self.distances, distance), len(self.points) - 1)
        self.hovered.emit(self.points[self._hovered_index])
        self.update()

    def leaveEvent(self, _event: QEvent) -> None:
        self._hovered_index = None
        self.hovered.emit(None)
        self.update()
