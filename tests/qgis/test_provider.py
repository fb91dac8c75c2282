"""The Processing algorithms, called through the same API as scripts and dialogs use."""

import zipfile
from configparser import ConfigParser
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BUILD,
    THALWEG,
    compute_raster,
    create_valley,
    get_cell_centre,
    read_features,
    read_raster,
    run_thalweg,
    write_raster,
)
from hosts import (
    DRIVER_DIRECTORY,
    LONG_JOB_ENVIRONMENT,
    assert_same_raster,
    install_crashing_gpu_driver,
    write_long_job_dem,
    write_small_dem,
)
from numpy.testing import assert_array_equal
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)

pytestmark = pytest.mark.usefixtures("project", "valley_dem")


def run_algorithm(name, *, load=False, feedback=None, **values):
    import processing

    values = {"INPUT": str(Path("valley.tif").resolve()), "OUTPUT": "TEMPORARY_OUTPUT", **values}
    return (processing.runAndLoadResults if load else processing.run)(
        f"thalweg:{name}", values, feedback=feedback
    )


def create_memory_layer(project, kind, geometries):
    """Adds a layer to `project` whose "fid" field has duplicate values, as after a merge."""
    layer = QgsVectorLayer(f"{kind}?crs=EPSG:32633&field=name:string&field=fid:integer", "scratch", "memory")
    for name, wkt in geometries.items():
        feature = QgsFeature(layer.fields())
        feature.setAttributes([name, 1])
        feature.setGeometry(QgsGeometry.fromWkt(wkt))
        layer.dataProvider().addFeature(feature)
    return project.addMapLayer(layer)


def install_mock_engine(monkeypatch, script, name="engine"):
    Path(name).write_text(f'#!/bin/sh\n{script}\nexec "{THALWEG}" "$@"\n')
    Path(name).chmod(0o755)
    monkeypatch.setenv("THALWEG_ENGINE", str(Path(name).resolve()))


def test_every_product_has_an_algorithm(application, catalogue):
    registry = application.processingRegistry()
    assert len(registry.providerById("thalweg").algorithms()) == len(catalogue["products"]) + 1
    assert registry.algorithmById("thalweg:map").displayName() == "Map landscape"
    for product in catalogue["products"]:
        algorithm = registry.algorithmById("thalweg:" + product["name"].replace("-", ""))
        expected_group = "" if product["featured"] else product["group"]
        assert (algorithm.displayName(), algorithm.group()) == (product["title"], expected_group)
        assert not algorithm.icon().pixmap(16).isNull()
        assert " --" not in algorithm.shortHelpString()
        for option in product["options"]:
            parameter = algorithm.parameterDefinition(option["name"].upper().replace("-", "_"))
            assert parameter.help()
            assert parameter.description().endswith(")") or not option["unit"]
            assert (
                bool(parameter.flags() & QgsProcessingParameterDefinition.Flag.FlagAdvanced)
                == option["advanced"]
            )


def test_a_keyword_of_a_number_has_a_check_box():
    commands = []

    class Feedback(QgsProcessingFeedback):
        def pushCommandInfo(self, command):
            commands.append(command)

    for is_checked in (False, True):
        run_algorithm("chi", feedback=Feedback(), CHANNEL_AREA=30, CONCAVITY=0.6, CONCAVITY_AUTO=is_checked)
    assert "--concavity=0.6" in commands[0]
    assert "--concavity=auto" in commands[1]
    assert "--concavity NUMBER|auto" in run_thalweg("chi", "--help").stdout


def test_zip_meets_the_plugin_repository_requirements(catalogue):
    with zipfile.ZipFile(BUILD / f"thalweg-qgis-{catalogue['version']}.zip") as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist() if not name.endswith("/")}
    assert {Path(name).parent.name for name in files} == {"thalweg"}
    assert {"thalweg/LICENSE", "thalweg/__init__.py", "thalweg/icon.svg"} <= set(files)
    metadata = ConfigParser()
    metadata.read_string(files["thalweg/metadata.txt"])
    required_keys = [
        "name",
        "description",
        "about",
        "qgisMinimumVersion",
        "author",
    ]
    assert all(metadata["general"][key] for key in required_keys)
    cmake_cache = (BUILD / "CMakeCache.txt").read_text()
    for key, setting in (
        ("email", "CONTACT_EMAIL"),
        ("tracker", "TRACKER_URL"),
        ("repository", "REPOSITORY_URL"),
    ):
        assert f"THALWEG_{setting}:STRING={metadata['general'][key]}\n" in cmake_cache
    assert metadata["general"]["version"] == catalogue["version"]
    assert not any("PyQt5" in text or "exec_(" in text for text in files.values())


def test_result_layer_has_its_name_and_style(project):
    run_algorithm("area", load=True)
    (layer,) = project.mapLayers().values()
    assert (layer.name(), layer.renderer().type()) == (layer.metadata().title(), "singlebandpseudocolor")
    stops = [stop.value for stop in layer.renderer().shader().rasterShaderFunction().colorRampItemList()]
    assert stops[:5] == [1, 3, 10, 30, 100]
    assert_array_equal(read_raster(layer.source()), compute_raster("area", "valley.tif"))


@pytest.mark.parametrize("output", ["TEMPORARY_OUTPUT", "rivers.shp"])
def test_a_network_loads_as_a_group(project, output):
    run_algorithm(
        "network", load=True, CHANNEL_AREA=30, OUTPUT=output.replace("rivers", str(Path("rivers").resolve()))
    )
    (group,) = project.layerTreeRoot().children()
    layers = {node.name(): node.layer() for node in group.children()}
    assert list(layers) == [
        "Outlets",
        "Breaches as features",
        "Water bodies as features",
        "Heads",
        "Confluences",
        "Reaches",
        "Main catchments",
        "Basins as features",
    ]
    assert layers["Heads"].featureCount() == layers["Reaches"].featureCount() == 1
    assert layers["Heads"].renderer().rootRule().children()[0].symbol().color().name() == "#e0621e"
    assert layers["Reaches"].renderer().rootRule().children()[0].symbol().hasDataDefinedProperties()


def test_second_run_replaces_engine_style_but_not_user_style(project):
    output, style = str(Path("area.tif").resolve()), Path("area.qml")
    run_algorithm("area", load=True, OUTPUT=output)
    first_style = style.read_text()
    run_algorithm(
        "area", load=True, OUTPUT=output, WEIGHTS=str(write_raster("rain.tif", np.full((21, 21), 1000.0)))
    )
    assert style.read_text() != first_style

    QgsRasterLayer(output).saveNamedStyle(str(style))
    user_style = style.read_text()
    run_algorithm("area", load=True, OUTPUT=output)
    assert style.read_text() == user_style


def test_only_selected_features_of_a_memory_layer_are_used(project):
    cells = {"upper": (10, 5), "middle": (10, 10), "lower": (10, 18)}
    points = create_memory_layer(
        project,
        "Point",
        {name: "POINT({} {})".format(*get_cell_centre(*cell)) for name, cell in cells.items()},
    )
    points.selectByExpression("name <> 'middle'")
    selected = QgsProcessingFeatureSourceDefinition(points.id(), True)
    outputs = run_algorithm("watersheds", POINTS=selected, SNAP=0, OUTPUT_FEATURES="TEMPORARY_OUTPUT")
    assert [row["name"] for row in read_features(outputs["OUTPUT_FEATURES"])] == ["upper", "lower"]
    assert read_raster(outputs["OUTPUT"])[[2, 8, 12, 20], 10].tolist() == [1, 2, 2, 0]


def test_road_crossings_take_several_zonal_rasters(project):
    road = "LINESTRING({} {},{} {})".format(*get_cell_centre(0, 15.2), *get_cell_centre(20, 15.2))
    rasters = [str(write_raster(f"zone{value}.tif", np.full((21, 21), value + 0.5))) for value in (1, 2)]
    outputs = run_algorithm(
        "watersheds",
        CROSSINGS=create_memory_layer(project, "LineString", {"lane": road}),
        CROSSING_AREA=100,
        ZONAL=rasters,
        OUTPUT_FEATURES="TEMPORARY_OUTPUT",
    )
    (row,) = read_features(outputs["OUTPUT_FEATURES"])
    assert (row["name"], row["zone1_mean"], row["zone2_mean"]) == ("lane", 1.5, 2.5)


def test_rain_from_a_number_or_a_raster_loads_gauges(project):
    gauges = create_memory_layer(project, "Point", {"weir": "POINT({} {})".format(*get_cell_centre(10, 15))})
    depths = []
    for rain in ({"RAIN": 512}, {"RAIN_LAYER": str(write_raster("rain.tif", np.full((21, 21), 512.0)))}):
        output = run_algorithm("watergauges", load=True, GAUGES=gauges, DURATION=5, GAUGE_INTERVAL=1, **rain)[
            "OUTPUT"
        ]
        depths.append([row["depth_m"] for row in read_features(output)])
    assert depths[0] == pytest.approx(depths[1])
    assert depths[0][-1] > 0
    assert [layer.featureCount() for layer in project.mapLayersByName("Hydrographs at gauges")] == [6, 6]


def test_points_table_may_have_bom_and_decimal_commas():
    Path("points.csv").write_text(
        "X;Y\n{};{}\n".format(*get_cell_centre(10, 15)).replace(".", ","), encoding="utf-8-sig"
    )
    output = run_algorithm("viewshed", POINTS=str(Path("points.csv").resolve()))["OUTPUT"]
    assert_array_equal(
        read_raster(output), compute_raster("viewshed", "valley.tif", "--points", "points.csv")
    )


def test_mask_may_be_polygons_or_a_raster(project):
    inside = np.zeros((21, 21), np.uint8)
    inside[:, 5:] = 1
    polygon = "POLYGON((500005 4999900, 500050 4999900, 500050 5000010, 500005 5000010, 500005 4999900))"
    for mask in (
        {"MASK": create_memory_layer(project, "Polygon", {"east": polygon})},
        {"MASK_RASTER": str(write_raster("mask.tif", inside))},
    ):
        assert_array_equal(~np.isnan(read_raster(run_algorithm("filled", **mask)["OUTPUT"])), inside)


def test_assigned_crs_and_user_nodata_are_applied():
    heights = create_valley(21)
    heights[0] = 777
    layer = QgsRasterLayer(str(write_raster("no_crs.tif", heights, crs=None).resolve()))
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32633"))
    compute_raster("filled", write_raster("clean.tif", heights))
    assert_same_raster(run_algorithm("filled", INPUT=layer)["OUTPUT"], "filled.tif")
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(777, 777)])
    heights[0] = np.nan
    compute_raster("filled", write_raster("clean.tif", heights))
    assert_same_raster(run_algorithm("filled", INPUT=layer)["OUTPUT"], "filled.tif")


def test_dem_may_be_a_vsimem_file():
    gdal.Translate("/vsimem/dem.tif", "valley.tif")
    assert_array_equal(
        read_raster(run_algorithm("filled", INPUT=QgsRasterLayer("/vsimem/dem.tif"))["OUTPUT"]),
        create_valley(21),
    )


def test_an_input_is_never_replaced(project, valley_dem):
    original_bytes = valley_dem.read_bytes()
    # QGIS keeps a failed run's frames, so a layer that Python owned would outlive it.
    reassigned_crs_layer = project.addMapLayer(QgsRasterLayer(str(valley_dem)))
    reassigned_crs_layer.setCrs(QgsCoordinateReferenceSystem("EPSG:32632"))
    for layer in (str(valley_dem), reassigned_crs_layer):
        with pytest.raises(QgsProcessingException, match="is an input"):
            run_algorithm("area", INPUT=layer, OUTPUT=str(valley_dem))
    assert valley_dem.read_bytes() == original_bytes


def test_map_is_replaced_only_with_overwrite(tmp_path):
    values = {"PRODUCTS": ["filled"], "OUTPUT": str(tmp_path / "map")}
    run_algorithm("map", **values)
    with pytest.raises(QgsProcessingException, match="“Replace existing files”"):
        run_algorithm("map", **values)
    assert Path(run_algorithm("map", OVERWRITE=True, **values)["FILLED"]).exists()


@pytest.mark.parametrize("heights", [[[5]], np.indices((9, 9))[0]], ids=["one cell", "plane"])
def test_a_map_without_channels_has_its_layers(project, heights):
    run_algorithm("map", load=True, INPUT=str(write_raster("dem.tif", np.float32(heights)).resolve()))
    (reaches,) = project.mapLayersByName("Reaches")
    assert reaches.featureCount() == 0
    assert len(project.layerTreeRoot().children()[0].children()) == project.count() > 10


def test_all_nodata_dem_is_an_error_and_loads_no_layer(project):
    with pytest.raises(QgsProcessingException, match=r"no data|nodata"):
        run_algorithm(
            "map",
            load=True,
            INPUT=str(write_raster("void.tif", np.full((5, 5), np.nan, np.float32)).resolve()),
        )
    assert project.count() == 0


def test_progress_is_monotonic_and_cancelling_leaves_no_output(tmp_path):
    feedback, percentages = QgsProcessingFeedback(), []
    feedback.progressChanged.connect(percentages.append)
    run_algorithm("area", feedback=feedback)
    assert percentages == sorted(percentages)
    assert 0 < percentages[0] < 100

    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(feedback.cancel)
    dem = write_raster("large.tif", create_valley(1501))
    assert run_algorithm("map", feedback=feedback, INPUT=str(dem), OUTPUT=str(tmp_path / "map")) == {}
    assert not list(Path().glob("map/[!.]*"))


def test_an_engine_that_hangs_is_killed_on_cancelling(monkeypatch):
    hang_script = """trap '' TERM; echo '{"progress": 0.5, "stage": "hanging"}'; sleep 20; touch not_killed"""
    install_mock_engine(monkeypatch, f'if [ "$1" != --version ]; then {hang_script}; fi')
    feedback = QgsProcessingFeedback()
    feedback.progressChanged.connect(feedback.cancel)
    assert run_algorithm("area", feedback=feedback) == {}
    assert not Path("not_killed").exists()


def test_missing_or_mismatched_engine_error_names_the_version_to_install(application, monkeypatch, catalogue):
    install_hint = f"Install Thalweg {catalogue['version']}"
    monkeypatch.setenv("THALWEG_ENGINE", "/nonexistent/thalweg")
    assert install_hint in application.processingRegistry().providerById("thalweg").warningMessage()
    with pytest.raises(QgsProcessingException, match=f"not found.*{install_hint}"):
        run_algorithm("area")
    install_mock_engine(monkeypatch, "echo thalweg 9.9.0; exit")
    with pytest.raises(QgsProcessingException, match=f"thalweg 9.9.0.*{install_hint}"):
        run_algorithm("area")


@pytest.mark.parametrize("fault", ["no driver", "aborting driver"])
def test_long_job_runs_on_the_cpu_if_opencl_fails(fault, monkeypatch):
    drivers = (
        "/nonexistent"
        if fault == "no driver"
        else install_crashing_gpu_driver("drivers", "loading")["OCL_ICD_VENDORS"]
    )
    monkeypatch.setenv("OCL_ICD_VENDORS", drivers)
    for name, value in LONG_JOB_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    result = run_algorithm("skyview", INPUT=str(Path(write_long_job_dem("long.tif")).resolve()))
    assert (gdal.Open(result["OUTPUT"]).ReadAsArray() == 1).all()


def test_an_engine_in_another_prefix_gets_its_own_proj(monkeypatch, tmp_path):
    for directory in ("bin", "share/proj"):
        Path(directory).mkdir(parents=True)
    Path("share/proj/proj.db").touch()
    install_mock_engine(monkeypatch, 'echo "$PROJ_DATA"; exit', "bin/engine")
    with pytest.raises(QgsProcessingException, match=f"{tmp_path}/share/proj"):
        run_algorithm("area")


def test_after_a_crash_the_cpu_is_tried_unless_a_device_was_named(monkeypatch):
    install_mock_engine(monkeypatch, 'case "$*" in --version | *--device=cpu*) ;; *) kill -ABRT $$ ;; esac')
    assert_array_equal(read_raster(run_algorithm("filled")["OUTPUT"]), create_valley(21))
    with pytest.raises(QgsProcessingException, match="crashed"):
        run_algorithm("filled", DEVICE="gpu")


def test_gdal_driver_datasets_work_as_layers_and_as_input_dems(monkeypatch):
    monkeypatch.setenv("GDAL_DRIVER_PATH", str(DRIVER_DIRECTORY))
    dem = write_small_dem("dem.tif")
    layer = QgsRasterLayer(f"THALWEG:channels:{dem}|option:CHANNEL_AREA=90")
    block = layer.dataProvider().block(1, layer.extent(), layer.width(), layer.height())
    expected = np.nan_to_num(compute_raster("channels", dem, "--channel-area", 90), nan=255)
    assert_array_equal(np.frombuffer(bytes(block.data()), np.uint8), expected.ravel())

    reaches = QgsVectorLayer(f"THALWEG:network:{dem}|layername=reaches")
    assert (
        len(list(reaches.getFeatures()))
        == len(read_features(run_algorithm("network", INPUT=str(dem))["OUTPUT"], "reaches"))
        > 0
    )

    output = run_algorithm("area", INPUT=QgsRasterLayer("THALWEG:filled:valley.tif"))["OUTPUT"]
    assert_array_equal(read_raster(output), compute_raster("area", "valley.tif"))
