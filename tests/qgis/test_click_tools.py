"""The map tools, on a canvas of their own. test_desktop.py has them in the application."""

import os
import signal
import time
from pathlib import Path
from unittest import mock

import pytest
from helpers import (
    THALWEG,
    create_valley,
    get_cell_centre,
    read_features,
    run_thalweg,
    write_features,
    write_raster,
)
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QProcess, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QDialog, QLabel, QMainWindow

TIMEOUT_SECONDS = 120


@pytest.fixture
def dem(project, valley_dem):
    return project.addMapLayer(QgsRasterLayer(str(valley_dem), "valley"))


@pytest.fixture
def tools(dem):
    from thalweg.click_tools import ClickTools

    window = QMainWindow()
    canvas = QgsMapCanvas(window)
    canvas.setDestinationCrs(dem.crs())
    window.show()
    interface = mock.Mock(
        mapCanvas=lambda: canvas,
        mainWindow=lambda: window,
        addToolBar=window.addToolBar,
        addDockWidget=window.addDockWidget,
        removeDockWidget=window.removeDockWidget,
    )
    click_tools = ClickTools(interface)
    yield click_tools
    click_tools.unload()
    assert not list_engine_ids(click_tools)
    del click_tools.overlay
    sip.delete(window)


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        QTest.qWait(5)


def start_click(tools, product, point):
    tool = tools.tools[product]
    tool.action().trigger()
    tool.canvasClicked.emit(QgsPointXY(*point), Qt.MouseButton.LeftButton)


def click_cell(tools, product, column, row):
    """Returns the attributes of the result, or None."""
    start_click(tools, product, get_cell_centre(column, row))
    wait_until(lambda: not tools.queries.is_busy)
    return tools.result and tools.result.attributes


def list_engine_ids(tools):
    return [process.processId() for process in tools.queries.findChildren(QProcess) if process.processId()]


def set_options(tools, **values):
    tools.panel.options_button.click()
    dialog = next(dialog for dialog in tools.panel.findChildren(QDialog) if dialog.isVisible())
    dialog.set_values(values)
    dialog.accept()
    wait_until(lambda: not tools.queries.is_busy)


def install_engine_wrapper(monkeypatch, script):
    """`script` runs before `thalweg serve`."""
    Path("engine").write_text(f'#!/bin/sh\nif [ "$1" = serve ]; then {script}; fi\nexec "{THALWEG}" "$@"\n')
    Path("engine").chmod(0o755)
    monkeypatch.setenv("THALWEG_ENGINE", str(Path("engine").resolve()))


def test_kept_results_match_the_command_and_share_one_engine(tools, project):
    cells, engine_ids = [(10, 8), (10, 17)], set()
    for product, layer_name in (("watersheds", "Catchments"), ("streamlines", "Flow paths")):
        for cell in cells:
            click_cell(tools, product, *cell)
            engine_ids.update(list_engine_ids(tools))
            tools.panel.keep_button.click()
        points = write_features(f"{product}_point.gpkg", ["POINT ({} {})".format(*get_cell_centre(*cell))])
        run_thalweg(product, "valley.tif", f"{product}.gpkg", "--points", points)
        (expected,) = read_features(f"{product}.gpkg", product)
        (layer,) = project.mapLayersByName(layer_name)
        first, last = layer.getFeatures()
        assert (first[0], last[0], layer.crs().authid()) == (1, 2, "EPSG:32633")
        expected_geometry = QgsGeometry()
        expected_geometry.fromWkb(bytes(expected.pop("geometry").ExportToIsoWkb()))
        assert list(last.geometry().vertices()) == list(expected_geometry.vertices())
        assert last.attributes()[2:] == list(expected.values())[2:]
    assert len(engine_ids) == 1


def test_panel_shows_the_figures_and_the_profile(tools):
    catchment = click_cell(tools, "watersheds", 10, 20)
    texts = [label.text() for label in tools.panel.findChildren(QLabel)]
    assert texts[texts.index("Area") + 1] == f"{catchment['area_m2']:.0f} m²"
    path = click_cell(tools, "streamlines", 10, 2)
    profile = tools.panel.profile
    assert profile.distances[-1] == pytest.approx(path["length_m"])
    assert profile.heights == pytest.approx(
        [1.8 - 0.1 * distance for distance in profile.distances], abs=0.01
    )
    assert not profile.grab().isNull()


def test_click_in_another_crs_is_transformed(tools, dem, project):
    expected = click_cell(tools, "watersheds", 10, 12)
    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    tools.tools["watersheds"].canvas().setDestinationCrs(degrees)
    point = QgsCoordinateTransform(dem.crs(), degrees, project).transform(*get_cell_centre(10, 12))
    assert tools.overlay.shape.asGeometry().boundingBox().contains(point)
    start_click(tools, "watersheds", point)
    wait_until(lambda: not tools.queries.is_busy)
    assert tools.result.attributes["area_m2"] == expected["area_m2"]


def test_dem_without_a_crs_is_clicked_where_it_is_drawn(tools, dem, project):
    project.removeMapLayer(dem)
    path = write_raster("bare.tif", create_valley(21), crs=None).resolve()
    project.addMapLayer(QgsRasterLayer(str(path), "bare"))
    assert click_cell(tools, "streamlines", 10, 2)["length_m"] == pytest.approx(18.5, rel=0.01)
    set_options(tools, CRS="EPSG:32634")
    assert tools.result.attributes["length_m"] == pytest.approx(18.5, rel=0.01)
    assert tools.overlay.shape.asGeometry().vertexAt(0).x() == get_cell_centre(10, 2)[0]


def test_only_the_last_of_several_waiting_clicks_is_answered(tools):
    results = []
    tools.queries.finished.connect(lambda result, _messages: results.append(result))
    for row in (2, 4, 6):
        start_click(tools, "streamlines", get_cell_centre(10, row))
    wait_until(lambda: not tools.queries.is_busy)
    assert [result.attributes["length_m"] for result in results] == [pytest.approx(14.5, rel=0.01)]


def test_first_click_for_a_path_prepares_the_catchments_too(tools):
    click_cell(tools, "streamlines", 3, 4)
    stages = set()
    tools.queries.progressed.connect(lambda _fraction, stage: stages.add(stage))
    assert click_cell(tools, "watersheds", 10, 18)
    assert stages <= {"starting", "writing watersheds", "finishing"}


def test_answers_follow_the_options_and_their_layers(tools, project):
    click_cell(tools, "streamlines", 10, 2)
    set_options(tools, MAX_LENGTH=5)
    assert tools.result.attributes["length_m"] == pytest.approx(5)
    assert tools.panel.options_button.text() == "Options (1 set)…"

    mask = project.addMapLayer(QgsVectorLayer("Polygon?crs=EPSG:32633", "mask", "memory"))
    mask.startEditing()
    for first_row, last_row in ((0, 9), (9, 14)):
        (west, north), (east, south) = (
            get_cell_centre(-1, first_row - 0.6),
            get_cell_centre(21, last_row + 0.4),
        )
        feature = QgsFeature()
        corners = [(west, north), (east, north), (east, south), (west, south)]
        feature.setGeometry(QgsGeometry.fromPolygonXY([[QgsPointXY(*corner) for corner in corners]]))
        mask.addFeature(feature)
        set_options(tools, MASK=mask.id())
        assert click_cell(tools, "streamlines", 10, 2)["length_m"] == pytest.approx(last_row - 1.5, rel=0.01)
    mask.rollBack()


def test_answers_follow_the_dem(tools, dem, project):
    def get_length():
        return round(click_cell(tools, "streamlines", 10, 2)["length_m"], 1)

    assert get_length() == 18.5
    dem.dataProvider().setUserNoDataValue(1, [QgsRasterRange(-1, 0.05)])
    assert get_length() == 17.5
    write_raster("valley.tif", create_valley(21)[::-1].copy())
    assert get_length() == 1.5

    other_path = write_raster("other.tif", create_valley(31)[:, 5:26].copy()).resolve()
    other = project.addMapLayer(QgsRasterLayer(str(other_path), "other"))
    assert get_length() == 1.5
    tools.panel.dem_box.setLayer(other)
    tools.panel.dem_box.activated.emit(tools.panel.dem_box.currentIndex())
    assert tools.result is None
    assert get_length() == 28.5
    project.removeMapLayer(other)
    assert get_length() == 1.5
    project.clear()
    wait_until(lambda: not list_engine_ids(tools))
    assert click_cell(tools, "streamlines", 10, 2) is None
    assert tools.panel.message_label.text() == "Add a DEM to the project."


def test_tools_adopt_the_channel_options_of_a_map(tools, dem):
    import processing

    click_cell(tools, "streamlines", 10, 2)
    set_options(tools, MAX_LENGTH=5, SENSITIVITY=2)
    values = {"INPUT": dem, "PRODUCTS": ["channels"], "CHANNEL_AREA": 30, "LOAD": False, "OUTPUT": "map"}
    processing.run("thalweg:map", values)
    assert tools.option_values == {"MAX_LENGTH": 5, "CHANNEL_AREA": 30}


def test_errors_are_shown_and_the_next_click_works(tools, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("THALWEG_ENGINE", "/missing/thalweg")
        assert click_cell(tools, "watersheds", 10, 20) is None
        assert "was not found at /missing/thalweg" in tools.panel.message_label.text()
    assert click_cell(tools, "watersheds", 40, 40) is None
    assert tools.panel.message_label.text().startswith("The point lies off the DEM")
    assert click_cell(tools, "watersheds", 10, 20)
    os.kill(*list_engine_ids(tools), signal.SIGKILL)
    wait_until(lambda: not list_engine_ids(tools))
    assert click_cell(tools, "watersheds", 10, 20)


def test_a_crash_during_a_query_is_retried_once(tools, monkeypatch):
    install_engine_wrapper(monkeypatch, "read line; echo $line >> requests; kill -SEGV $$")
    assert click_cell(tools, "watersheds", 10, 20) is None
    assert "The engine crashed" in tools.panel.message_label.text()
    assert ['"device": "cpu"' in line for line in Path("requests").read_text().splitlines()] == [False, True]
    install_engine_wrapper(monkeypatch, "true")
    assert click_cell(tools, "watersheds", 10, 20)


def test_a_slow_query_shows_progress_and_can_be_cancelled(tools, monkeypatch):
    install_engine_wrapper(monkeypatch, """echo '{"progress": 0.4, "stage": "area"}'; exec sleep 600""")
    start_click(tools, "watersheds", get_cell_centre(10, 20))
    wait_until(
        lambda: tools.panel.progress_bar.isVisible() and tools.panel.progress_bar.text() == "Area: 40 %"
    )
    tools.panel.cancel_button.click()
    wait_until(lambda: not list_engine_ids(tools))
    assert not tools.queries.is_busy
    assert not tools.panel.progress_bar.isVisible()
