"""The panel of the map tools: their DEM and options, the engine's progress, and the last result."""

from __future__ import annotations

from qgis.core import QgsApplication, QgsMapLayerProxyModel, QgsProject
from qgis.gui import QgsDockWidget, QgsMapLayerComboBox, QgsScrollArea
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from .click_results import ClickResult, list_figures
from .profile_plot import ProfilePlot
from .recent_inputs import list_dem_layers


def _create_label(text: str = "") -> QLabel:
    """Messages and field names may quote the user's text, which must not be parsed as HTML."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def _create_row(*widgets: QWidget, stretched_widget: QWidget) -> QWidget:
    row = QWidget()
    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretched_widget))
    return row


def _to_sentence(message: str) -> str:
    return message[:1].upper() + message[1:].rstrip().removesuffix(".") + "."


class ClickPanel(QgsDockWidget):
    def __init__(self) -> None:
        super().__init__("Thalweg")
        self.setObjectName("ThalwegPanel")
        self.dem_box = QgsMapLayerComboBox()
        self.dem_box.setFilters(QgsMapLayerProxyModel.Filter.RasterLayer)
        self.dem_box.setSizeAdjustPolicy(self.dem_box.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.dem_box.setMinimumContentsLength(10)
        self.options_button = QPushButton()
        self.progress_bar = QProgressBar()
        self.cancel_button = QPushButton("Cancel")
        self.progress_row = _create_row(
            self.progress_bar, self.cancel_button, stretched_widget=self.progress_bar
        )
        self.message_label = _create_label()
        self.message_label.setWordWrap(True)
        self.figures = QFormLayout()
        self.figures.setHorizontalSpacing(16)
        self.figures.setVerticalSpacing(3)
        self.profile = ProfilePlot()
        self.keep_button = QPushButton(
            QgsApplication.getThemeIcon("/mActionCreateMemory.svg"), "Keep in a layer"
        )

        result_widget = QWidget()
        result_layout = QVBoxLayout(result_widget)
        result_layout.setContentsMargins(0, 4, 0, 0)
        result_layout.addLayout(self.figures)
        result_layout.addWidget(self.profile)
        result_layout.addWidget(self.message_label)
        result_layout.addStretch()
        scroll_area = QgsScrollArea()
        scroll_area.setWidgetResizable(True)
        scroll_area.setFrameShape(QFrame.Shape.NoFrame)
        scroll_area.setWidget(result_widget)

        self.setWidget(QWidget())
        self.widget().setMinimumWidth(310)
        layout = QVBoxLayout(self.widget())
        layout.addWidget(
            _create_row(QLabel("DEM"), self.dem_box, self.options_button, stretched_widget=self.dem_box)
        )
        layout.addWidget(self.progress_row)
        layout.addWidget(scroll_area)
        layout.addWidget(self.keep_button)
        self.show_option_count(0)
        self.show_result(None, [])

    def update_dems(self, project: QgsProject, *, selects_default: bool) -> None:
        """Lists the layers that may be a DEM. The selection stays if it is one, unless `selects_default`."""
        dems, current_layer = list_dem_layers(project), self.dem_box.currentLayer()
        self.dem_box.setExceptedLayerList(
            [layer for layer in project.mapLayers().values() if layer not in dems]
        )
        if dems:
            self.dem_box.setLayer(dems[0] if selects_default or current_layer not in dems else current_layer)

    def show_option_count(self, count: int) -> None:
        self.options_button.setText(f"Options ({count} set)…" if count else "Options…")

    def show_progress(self, fraction: float, stage: str) -> None:
        self.progress_bar.setValue(round(100 * fraction))
        self.progress_bar.setFormat(f"{stage.capitalize()}: %p %")
        self.progress_row.show()

    def show_result(self, result: ClickResult | None, messages: list[str]) -> None:
        self.progress_row.hide()
        while self.figures.rowCount():
            self.figures.removeRow(0)
        for label, text in list_figures(result) if result else []:
            value_label = _create_label(text)
            value_label.setStyleSheet("font-weight: bold")
            self.figures.addRow(_create_label(label), value_label)
        if result is not None and not result.is_catchment:
            self.profile.set_path(result)
        self.profile.setVisible(result is not None and not result.is_catchment)
        self.message_label.setText("\n".join(map(_to_sentence, messages)))
        self.keep_button.setEnabled(result is not None)
