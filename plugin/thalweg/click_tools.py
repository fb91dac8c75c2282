"""The toolbar with its two map tools, which connects them to the panel, the canvas and the engine."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from qgis.core import QgsPointXY, QgsProject
from qgis.gui import QgisInterface, QgsMapToolEmitPoint
from qgis.PyQt.QtCore import QObject, Qt, QTimer
from qgis.PyQt.QtGui import QIcon

from .catalogue import PLUGIN_DIRECTORY, load_catalogue
from .click_inputs import CATCHMENT_PRODUCT, PATH_PRODUCT
from .click_options import OptionsDialog, remove_defaults
from .click_overlay import ClickOverlay
from .click_panel import ClickPanel
from .click_queries import Click, ClickQueries
from .click_results import ClickResult, keep_result
from .parameters import Values, create_definitions
from .recent_inputs import recent_inputs, remember_dem

#: The icon, the title and the prompt of each product's tool.
TOOLS = {
    CATCHMENT_PRODUCT: ("catchment.svg", "Catchment", "Click a stream or a slope for its catchment"),
    PATH_PRODUCT: ("flow_path.svg", "Flow Path", "Click the DEM for the path downstream and its profile"),
}
#: A query that ends sooner shows no progress bar, which would only flicker.
PROGRESS_DELAY_MS = 250


class ClickTools(QObject):
    def __init__(self, interface: QgisInterface) -> None:
        super().__init__()
        self._interface = interface
        self._canvas = interface.mapCanvas()
        self._project = QgsProject.instance()
        self._dem_id = ""
        self._last_click: Click | None = None
        self._progress = (0.0, "starting")
        self.option_values: Values = {}
        self.result: ClickResult | None = None
        self.queries = ClickQueries(self._project)
        self.overlay = ClickOverlay(self._canvas)
        self.panel = ClickPanel()
        interface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.panel)
        self.panel.hide()
        self.toolbar = interface.addToolBar("Thalweg Toolbar")
        self.toolbar.setObjectName("ThalwegToolbar")
        self.tools = {product: self._add_tool(product) for product in TOOLS}
        self._progress_timer = QTimer(self)
        self._progress_timer.setSingleShot(True)
        self._progress_timer.timeout.connect(lambda: self.panel.show_progress(*self._progress))

        self._connections = [
            (self.queries.progressed, self._record_progress),
            (self.queries.finished, self._show_result),
            (self.panel.closed, self._close),
            (self.panel.opened, self._update_dems),
            (self.panel.dem_box.activated, self._remember_chosen_dem),
            (self.panel.options_button.clicked, self._edit_options),
            (self.panel.cancel_button.clicked, self._reset),
            (self.panel.keep_button.clicked, self._keep_result),
            (self.panel.profile.hovered, self.overlay.show_cursor),
            # The tree has a new layer, and no longer a removed one, by the time of this signal.
            (self._project.layerTreeRoot().layerOrderChanged, self._update_dems),
            (self._project.layersRemoved, self._update_dems),
            (self._project.cleared, self._forget_project),
            (recent_inputs.dem_changed, self._select_recent_dem),
            (recent_inputs.map_finished, self._adopt_map_options),
        ]
        for signal, slot in self._connections:
            signal.connect(slot)

    def unload(self) -> None:
        for signal, slot in self._connections:
            signal.disconnect(slot)
        self._close()
        self.queries.shut_down()
        self.overlay.remove()
        self._interface.removeDockWidget(self.panel)
        self._interface.mainWindow().removeToolBar(self.toolbar)
        for item in (self.panel, self.toolbar, *self.tools.values()):
            item.deleteLater()

    def _add_tool(self, product: str) -> QgsMapToolEmitPoint:
        icon_name, title, prompt = TOOLS[product]
        tool = QgsMapToolEmitPoint(self._canvas)
        action = self.toolbar.addAction(QIcon(str(PLUGIN_DIRECTORY / icon_name)), title)
        action.setObjectName(f"thalweg_{product}")
        action.setToolTip(f"<b>{title}</b><br>{prompt}")
        action.setCheckable(True)
        action.triggered.connect(partial(self._activate_tool, product))
        tool.setAction(action)
        tool.canvasClicked.connect(partial(self._handle_click, product))
        return tool

    def _activate_tool(self, product: str, _is_checked: bool = True) -> None:
        self._canvas.setMapTool(self.tools[product])
        self.tools[product].action().setChecked(True)
        self.panel.setUserVisible(True)
        self._update_dems()
        if not self.queries.is_busy and (self.result is None or self.result.product != product):
            self._show_prompt()

    def _show_prompt(self) -> None:
        prompts = [
            TOOLS[product][2] for product, tool in self.tools.items() if tool is self._canvas.mapTool()
        ]
        self._last_click = None
        self._show_result(None, prompts if self._dem_id else ["Add a DEM to the project"])

    def _handle_click(self, product: str, point: QgsPointXY, button: Qt.MouseButton) -> None:
        if button != Qt.MouseButton.LeftButton or not self._dem_id:
            if not self.queries.is_busy:
                self._show_prompt()
            return
        self._submit(Click(product, QgsPointXY(point), self._canvas.mapSettings().destinationCrs(), {}))

    def _submit(self, click: Click) -> None:
        self._last_click = click
        if not self.queries.is_busy:
            self._progress = (0.0, "starting")
            self._progress_timer.start(PROGRESS_DELAY_MS)
        self.queries.submit_click(replace(click, values={"INPUT": self._dem_id, **self.option_values}))

    def _record_progress(self, fraction: float, stage: str) -> None:
        self._progress = (fraction, stage)
        if not self.panel.progress_row.isHidden():
            self.panel.show_progress(fraction, stage)
        elif not self._progress_timer.isActive():
            self._progress_timer.start(PROGRESS_DELAY_MS)

    def _show_result(self, result: ClickResult | None, messages: list[str]) -> None:
        self._progress_timer.stop()
        self.result = result
        self.overlay.show_result(result)
        self.panel.show_result(result, messages)

    def _keep_result(self) -> None:
        if self.result is not None:
            keep_result(self.result, self._project)
            self.panel.keep_button.setEnabled(False)

    def _reset(self) -> None:
        self.queries.stop()
        self._show_prompt()

    def _close(self) -> None:
        for tool in self.tools.values():
            self._canvas.unsetMapTool(tool)
        self._reset()

    def _forget_project(self) -> None:
        self._set_options({})
        self._update_dems()

    def _update_dems(self, *_arguments: object, selects_default: bool = False) -> None:
        if self.panel.isHidden():
            self._dem_id = ""
            return
        self.panel.update_dems(self._project, selects_default=selects_default or not self._dem_id)
        layer = self.panel.dem_box.currentLayer()
        if (dem_id := "" if layer is None else layer.id()) != self._dem_id:
            self._dem_id = dem_id
            self._reset()

    def _select_recent_dem(self) -> None:
        self._update_dems(selects_default=True)

    def _remember_chosen_dem(self) -> None:
        remember_dem(self._project, self.panel.dem_box.currentLayer().id())
        self._update_dems()

    def _set_options(self, values: Values) -> None:
        """Answers the last click again, if the options differ."""
        if values == self.option_values:
            return
        self.option_values = values
        self.panel.show_option_count(len(values))
        if self._last_click is not None and self._project.mapLayer(self._dem_id) is not None:
            self._submit(self._last_click)

    def _edit_options(self) -> None:
        dialog = OptionsDialog(self.option_values, self.panel)
        dialog.accepted.connect(lambda: self._set_options(dialog.get_values()))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _adopt_map_options(self, map_values: Values) -> None:
        """A click then snaps to the channels that the map shows."""
        options = load_catalogue().get_product("network").options
        keys = {definition.name() for option in options for definition in create_definitions(option, options)}
        self._set_options(
            {key: value for key, value in self.option_values.items() if key not in keys}
            | remove_defaults({key: value for key, value in map_values.items() if key in keys})
        )
