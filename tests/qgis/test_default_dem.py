"""Dialogs offer the DEM that was last used, and never one of Thalweg's products."""

from pathlib import Path

import numpy as np
import pytest
from helpers import create_valley, write_raster
from qgis.core import QgsHillshadeRenderer, QgsProcessingContext, QgsRasterLayer


@pytest.fixture
def get_offered_dem(application, project):
    """Returns the value of the widget that a dialog would show."""
    from qgis.gui import QgsGui
    from thalweg.click_options import STANDARD_MODE

    def get_value():
        algorithm = application.processingRegistry().createAlgorithmById("thalweg:watersheds")
        wrapper = QgsGui.processingGuiRegistry().createParameterWidgetWrapper(
            algorithm.parameterDefinition("INPUT"), STANDARD_MODE
        )
        context = QgsProcessingContext()
        context.setProject(project)
        _widget = wrapper.createWrappedWidget(context)
        return wrapper.parameterValue()

    return get_value


def add_raster(project, name, values):
    return project.addMapLayer(QgsRasterLayer(str(write_raster(f"{name}.tif", values).resolve()), name))


def run_and_load(name, dem):
    import processing

    output = processing.runAndLoadResults(f"thalweg:{name}", {"INPUT": dem, "OUTPUT": "TEMPORARY_OUTPUT"})
    return output["OUTPUT"]


def test_the_last_used_dem_is_offered(project, get_offered_dem):
    dems = [add_raster(project, name, create_valley(21)) for name in ("x", "y")]
    for dem in dems:
        run_and_load("basins", dem.id())
        assert get_offered_dem() == dem.id()
    run_and_load("area", run_and_load("filled", dems[0].source()))
    assert get_offered_dem() == dems[0].id()
    project.removeMapLayer(dems[0])
    assert get_offered_dem() == dems[1].id()


def test_a_dem_outside_the_project_is_offered_by_its_path(get_offered_dem, valley_dem):
    run_and_load("area", str(valley_dem))
    assert get_offered_dem() == str(valley_dem)
    Path(valley_dem).unlink()
    assert get_offered_dem() == "(choose a DEM)"


def test_images_and_hillshades_are_not_offered_before_a_dem(project, get_offered_dem):
    dem = add_raster(project, "z", create_valley(21))
    add_raster(project, "aerial", np.zeros((3, 8, 8), np.uint8))
    hillshade = project.addMapLayer(QgsRasterLayer(dem.source(), "Hillshade"))
    hillshade.setRenderer(QgsHillshadeRenderer(hillshade.dataProvider(), 1, 315, 45))
    assert get_offered_dem() == dem.id()
    run_and_load("area", hillshade.id())
    assert get_offered_dem() == dem.id()
