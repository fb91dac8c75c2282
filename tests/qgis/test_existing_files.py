"""QGIS always permits overwriting, so the engine alone protects the user's data."""

from pathlib import Path

import pytest
from helpers import get_cell_centre, read_features, write_features
from qgis.core import QgsProcessingException, QgsVectorLayer

pytestmark = pytest.mark.usefixtures("project", "valley_dem")

POINT = "POINT({} {})".format(*get_cell_centre(5, 5))


def run_network(output_name):
    import processing

    values = {"INPUT": str(Path("valley.tif").resolve()), "OUTPUT": str(Path(output_name).resolve())}
    processing.runAndLoadResults("thalweg:network", {**values, "CHANNEL_AREA": 30})


def test_geopackage_that_is_being_edited_keeps_its_layer(project):
    path = write_features("project.gpkg", [POINT], owner=["Ada"]).resolve()
    layer = project.addMapLayer(QgsVectorLayer(f"{path}|layername=features", "survey"))
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().indexOf("owner"), "Grace")
    for _ in range(2):
        run_network("project.gpkg")
    assert layer.commitChanges()
    assert read_features(path, "features")[0]["owner"] == "Grace"
    reaches = project.mapLayersByName("Reaches")[-1]
    assert reaches.featureCount() == len(read_features(path, "reaches")) > 0


def test_unrelated_side_file_is_refused():
    path = write_features("rivers_outlets.shp", [POINT], driver="ESRI Shapefile", owner=["Ada"])
    with pytest.raises(QgsProcessingException, match="rivers_outlets"):
        run_network("rivers.shp")
    assert read_features(path)[0]["owner"] == "Ada"
