"""Settings that exist only in QGIS reach the engine, and credentials stay out of the log."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    NORTH,
    WEST,
    compute_raster,
    create_valley,
    get_cell_centre,
    read_raster,
    write_features,
    write_raster,
)
from numpy.testing import assert_allclose, assert_array_equal
from osgeo import gdal
from private_server import LOGIN, SECRET, find_files_containing
from qgis.core import (
    QgsAuthMethodConfig,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsRasterLayer,
    QgsRasterRange,
)
from test_provider import run_algorithm

pytestmark = pytest.mark.usefixtures("project", "valley_dem")


@pytest.mark.parametrize("kind", ["query", "assigned crs", "authcfg"])
def test_credentials_stay_out_of_log_and_outputs(kind, application, project, private_host):
    source = f"/vsicurl/http://{private_host}/valley.tif"
    if kind == "authcfg":
        assert application.authManager().setMasterPassword("master password", True)
        config = QgsAuthMethodConfig("Basic")
        config.setName("survey")
        config.setConfigMap(dict(zip(("username", "password"), LOGIN.split(":"))))
        source += f" authcfg='{application.authManager().storeAuthenticationConfig(config)[1].id()}'"
    else:
        source += f"?sig={SECRET}"
    layer = project.addMapLayer(QgsRasterLayer(source, "dem"))
    if kind == "assigned crs":
        layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32632"))
    feedback = QgsProcessingFeedback()
    outputs = run_algorithm("map", INPUT=layer, PRODUCTS=["filled"], feedback=feedback)
    assert_array_equal(read_raster(outputs["FILLED"]), create_valley(21))
    assert "env:THALWEG_INPUT_1" in feedback.textLog()
    for text in (SECRET, "authcfg"):
        assert text not in feedback.textLog()
        assert find_files_containing(outputs["OUTPUT"], text) == []


@pytest.mark.parametrize("data_type", [np.int16, np.float32])
def test_unticked_nodata_is_data_and_user_ranges_are_not(data_type, project):
    heights = np.round(10 * create_valley(21)).astype(data_type)
    layer = project.addMapLayer(QgsRasterLayer(str(write_raster("dem.tif", heights, nodata=20).resolve())))
    assert np.isnan(read_raster(run_algorithm("filled", INPUT=layer)["OUTPUT"])[0, 10])
    layer.dataProvider().setUseSourceNoDataValue(1, False)
    assert_array_equal(read_raster(run_algorithm("filled", INPUT=layer)["OUTPUT"]), heights)
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(110, np.nan)])
    assert_array_equal(
        read_raster(run_algorithm("filled", INPUT=layer)["OUTPUT"]), np.where(heights >= 110, np.nan, heights)
    )


@pytest.mark.parametrize("is_reversed", [False, True])
def test_project_datum_transformation_is_applied(is_reversed, project):
    """The chosen operation is a plain affine map from degrees, far from PROJ's own."""
    crs_pair = [QgsCoordinateReferenceSystem(code) for code in ("EPSG:4230", "EPSG:32633")]
    step = f"+proj=affine +s11=1000 +s22=1000 +xoff={WEST - 10_000} +yoff={NORTH - 40_000}"
    context = QgsCoordinateTransformContext()
    if is_reversed:
        context.addCoordinateOperation(*reversed(crs_pair), f"+proj=pipeline +step +inv {step}")
    else:
        context.addCoordinateOperation(*crs_pair, f"+proj=pipeline +step {step}")
    project.setTransformContext(context)

    points = write_features("points.gpkg", ["POINT(10.0105 39.9895)"], crs="EPSG:4230").resolve()
    cells = read_raster(run_algorithm("watersheds", POINTS=str(points), SNAP=0)["OUTPUT"])
    assert cells[[10, 11], 10].tolist() == [1, 0]

    weights = np.random.default_rng(1).random((21, 21), np.float32)
    path = write_raster("degrees.tif", weights, transform=(10, 0.001, 0, 40, 0, -0.001), crs="EPSG:4230")
    expected = compute_raster("area", "valley.tif", "--weights", write_raster("metres.tif", weights))
    assert_allclose(
        read_raster(run_algorithm("area", WEIGHTS=str(path.resolve()))["OUTPUT"]), expected, rtol=1e-4
    )


def test_first_band_of_several_is_passed(project):
    dem = project.addMapLayer(
        QgsRasterLayer(str(write_raster("two.tif", [create_valley(21), -create_valley(21)]).resolve()))
    )
    feedback = QgsProcessingFeedback()
    assert_array_equal(
        read_raster(run_algorithm("filled", INPUT=dem, BAND=1, feedback=feedback)["OUTPUT"]),
        create_valley(21),
    )
    assert "--band=1" in feedback.textLog()


def test_errors_name_dialog_labels_and_keep_literal_text():
    with pytest.raises(QgsProcessingException, match=r'“Memory limit” takes .* not "--device"'):
        run_algorithm("filled", MEMORY="--device")


def test_only_the_result_is_loaded_from_a_shared_geopackage(project):
    point = "POINT({} {})".format(*get_cell_centre(10, 15))
    gauges, output = (str(write_features(name, [point]).resolve()) for name in ("gauges.gpkg", "shared.gpkg"))
    source = run_algorithm("watergauges", load=True, GAUGES=gauges, RAIN=10, DURATION=1, OUTPUT=output)[
        "OUTPUT"
    ]
    assert source == f"{output}|layername=gauges"
    assert [layer.source() for layer in project.mapLayers().values()] == [source]
    assert gdal.OpenEx(output).GetLayerByName("features") is not None


def test_outputs_offer_the_formats_of_their_product(application, catalogue):
    for product in catalogue["products"]:
        algorithm = application.processingRegistry().createAlgorithmById(
            "thalweg:" + product["name"].replace("-", "")
        )
        file_filter = algorithm.parameterDefinition("OUTPUT").createFileFilter()
        assert set(re.findall(r"\*\.([\w.]+)", file_filter.lower())) == set(
            product["extensions"] or product["vector_extensions"]
        )


@pytest.mark.parametrize(
    ("name", "destination", "expected"),
    [("area", "area.tiff", True), ("network", "rivers.sqlite", True), ("network", "memory:", False)],
)
def test_a_file_format_that_is_not_offered_may_still_be_typed(application, name, destination, expected):
    algorithm = application.processingRegistry().createAlgorithmById(f"thalweg:{name}")
    output = str(Path(destination).resolve()) if expected else destination
    for value in (output, QgsProcessingOutputLayerDefinition(output)):
        is_supported, _ = algorithm.provider().isSupportedOutputValue(
            value, algorithm.parameterDefinition("OUTPUT"), QgsProcessingContext()
        )
        assert is_supported == expected
    if expected:
        run_algorithm(name, OUTPUT=output)
        assert gdal.OpenEx(output) is not None


def test_only_the_result_raster_is_loaded_from_a_shared_geopackage(project):
    output = str(Path("shared.gpkg").resolve())
    gdal.Translate(output, "valley.tif", creationOptions=["RASTER_TABLE=terrain"])
    source = run_algorithm("area", load=True, OUTPUT=output)["OUTPUT"]
    assert [layer.source() for layer in project.mapLayers().values()] == [source]
    assert_array_equal(read_raster(source), compute_raster("area", "valley.tif"))
    assert_array_equal(read_raster(f"GPKG:{output}:terrain"), create_valley(21))
