"""Rain simulations in QGIS: layers as inputs, and temporal frames and gauge records as outputs."""

from pathlib import Path

import pytest
from helpers import get_cell_centre, read_features, run_thalweg
from qgis.core import Qgis, QgsDateTimeRange, QgsMeshDatasetIndex, QgsMeshLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QDateTime, Qt

RAIN_TABLE = "when,rain (mm/h)\n2024-06-01 14:30,360\n2024-06-01 14:32,0\n"


def run_rain_simulation(algorithm, dem, **values):
    import processing

    Path("rain.csv").write_text(RAIN_TABLE)
    rain = QgsVectorLayer(str(Path("rain.csv").resolve()), "rain", "ogr")
    values = {"INPUT": str(dem), "RAIN_LAYER": rain, "DURATION": 180, "OUTPUT": "TEMPORARY_OUTPUT", **values}
    return processing.runAndLoadResults(f"thalweg:{algorithm}", values)["OUTPUT"]


def parse_time(text):
    return QDateTime.fromString(text, Qt.DateFormat.ISODate)


def test_frames_are_styled_and_temporal(project, valley_dem):
    run_rain_simulation("waterframes", valley_dem, FRAME_INTERVAL=60)
    (layer,) = project.mapLayers().values()
    assert layer.bandCount() == 4
    assert layer.renderer().type() == "singlebandpseudocolor"
    assert layer.renderer().classificationMax() > 0.02
    if Qgis.QGIS_VERSION_INT >= 33800:
        assert layer.temporalProperties().isActive()
        time_range = QgsDateTimeRange(parse_time("2024-06-01T14:32:10Z"), parse_time("2024-06-01T14:32:20Z"))
        assert layer.temporalProperties().bandForTemporalRange(layer, time_range) == 3


@pytest.mark.usefixtures("application")
def test_netcdf_frames_load_as_a_temporal_mesh(valley_dem):
    Path("rain.csv").write_text(RAIN_TABLE)
    run_thalweg("water-frames", valley_dem, "frames.nc", "--rain", "rain.csv", "--duration", 180)
    mesh = QgsMeshLayer(str(Path("frames.nc").resolve()), "frames", "mdal")
    assert mesh.temporalProperties().isActive()
    assert mesh.temporalProperties().timeExtent().end() == parse_time("2024-06-01T14:33:00Z")
    assert mesh.datasetMetadata(QgsMeshDatasetIndex(0, 0)).maximum() == 0
    assert mesh.datasetMetadata(QgsMeshDatasetIndex(0, 20)).maximum() > 0.02


def test_gauges_have_numeric_and_datetime_fields(project, valley_dem):
    Path("gauges.csv").write_text("name,x,y\nweir,{},{}\n".format(*get_cell_centre(10, 14)))
    output = run_rain_simulation(
        "watergauges", valley_dem, GAUGES=str(Path("gauges.csv").resolve()), GAUGE_INTERVAL=60
    )
    (layer,) = project.mapLayers().values()
    assert [feature["date_time"] for feature in layer.getFeatures()][2] == parse_time("2024-06-01T14:32:00Z")
    # The flow is steady by then, and carries the rain on about 15 rows of 21 cells.
    assert read_features(output)[2]["discharge_m3_s"] == pytest.approx(15 * 21 * 1e-4, rel=0.05)
