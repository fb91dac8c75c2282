"""A script for `qgis --code` that maps dem.tif from the dialog, clicks with both tools and runs a batch.

It saves observations.json, and the screenshots that docs/qgis.md shows.
"""

import json
import os
import traceback
from pathlib import Path

import processing
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from qgis.core import QgsApplication, QgsPointXY, QgsProcessingContext, QgsProject
from qgis.PyQt.QtCore import QEventLoop, QProcess, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QDockWidget
from qgis.utils import iface, plugins


def wait_milliseconds(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def press_run(dialog):
    dialog.runButton().click()
    while not dialog.runButton().isEnabled():
        wait_milliseconds(100)
    return dialog


def run_map_dialog():
    dialog = processing.createAlgorithmDialog("thalweg:map", {})
    dialog.resize(860, 650)
    dialog.show()
    wait_milliseconds(200)
    dialog.grab().save("dialog.png")
    results = press_run(dialog).results()
    dialog.close()
    return results


def save_map_image():
    window = iface.mainWindow()
    window.resize(1200, 760)
    for dock in window.findChildren(QDockWidget):
        dock.setVisible(dock.objectName() in ("Layers", "ProcessingToolbox"))
    toolbox = window.findChild(QDockWidget, "ProcessingToolbox")
    toolbox.searchBox.setText("thalweg")
    iface.messageBar().clearWidgets()
    wait_milliseconds(500)
    iface.mapCanvas().zoomToFullExtent()
    wait_milliseconds(500)
    iface.mapCanvas().waitWhileRendering()
    window.grab().save("map.png")


def get_offered_dem():
    dialog = processing.createAlgorithmDialog("thalweg:watersheds", {})
    return dialog.mainWidget().wrappers["INPUT"].parameterValue()


def list_toolbox_entries():
    """Returns the names directly beneath the provider, in the order shown."""
    tree = iface.mainWindow().findChild(QDockWidget, "ProcessingToolbox").algorithmTree
    tree.setFilterString("")
    model = tree.model()
    providers = (model.index(row, 0) for row in range(model.rowCount()))
    provider = next(index for index in providers if index.data() == "Thalweg")
    return [model.index(row, 0, provider).data() for row in range(model.rowCount(provider))]


def click_map(product, point):
    """Returns the point that the tool received, and the result."""
    tools, canvas = plugins["thalweg"].click_tools, iface.mapCanvas()
    action = tools.tools[product].action()
    QTest.mouseClick(tools.toolbar.widgetForAction(action), Qt.MouseButton.LeftButton)
    wait_milliseconds(300)  # The panel opens, which resizes the canvas.
    clicked_points = []
    tools.tools[product].canvasClicked.connect(lambda point, _: clicked_points.append([point.x(), point.y()]))
    pixel = canvas.getCoordinateTransform().transform(point).toQPointF().toPoint()
    QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=pixel)
    while tools.queries.is_busy:
        wait_milliseconds(20)
    canvas.waitWhileRendering()
    wait_milliseconds(100)
    iface.mainWindow().grab().save(f"{product}.png")
    return {"point": clicked_points[0], "attributes": tools.result.attributes}


def use_map_tools():
    """Clicks on a large stream, and then near a head."""
    iface.mainWindow().findChild(QDockWidget, "ProcessingToolbox").hide()
    reaches = list(QgsProject.instance().mapLayersByName("Reaches")[0].getFeatures())
    stream = sorted(reaches, key=lambda reach: reach["area_m2"])[-12]
    head = max(reaches, key=lambda reach: reach["outlet_distance_m"])
    stream_point, head_point = (QgsPointXY(reach.geometry().vertexAt(1)) for reach in (stream, head))
    return {
        "watersheds": click_map("watersheds", stream_point),
        "streamlines": click_map("streamlines", head_point),
    }


def run_batch(dem):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("thalweg:filled")
    dialog = BatchAlgorithmDialog(algorithm, iface.mainWindow())
    dialog.show()
    panel = dialog.mainWidget()
    panel.addRow()
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    for row, widgets in enumerate(panel.wrappers):
        for wrapper in filter(None, widgets):
            if wrapper.parameterDefinition().name() == "INPUT":
                wrapper.setParameterValue(dem.source(), context)
        output = panel.tblParameters.cellWidget(row + 1, panel.parameter_to_column["OUTPUT"])
        output.setValue(str(Path(f"batch_{row}.tif").resolve()))
    press_run(dialog)


def main():
    observations = {}
    try:
        dem = iface.addRasterLayer(str(Path("dem.tif").resolve()), "dem")
        observations["results"] = run_map_dialog()
        observations["groups"] = {
            group.name(): {node.name(): node.isVisible() for node in group.children()}
            for group in QgsProject.instance().layerTreeRoot().findGroups()
        }
        save_map_image()
        observations["offers_dem"] = get_offered_dem() == dem.id()
        observations["toolbox"] = list_toolbox_entries()
        observations["clicks"] = use_map_tools()
        run_batch(dem)
        observations["engine_id"] = plugins["thalweg"].click_tools.queries.findChild(QProcess).processId()
        observations["libraries"] = Path("/proc/self/maps").read_text()
    except Exception:
        observations["failure"] = traceback.format_exc()
    Path("observations.json").write_text(json.dumps(observations))
    os._exit(0)  # Quitting would ask whether to save the project.


QTimer.singleShot(500, main)
