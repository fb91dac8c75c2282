"""qgis_process gives the same results as the command and the GDAL driver."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    assert_same_maps,
    create_rough_hills,
    get_cell_centre,
    read_features,
    read_raster,
    read_report,
    run_thalweg,
    write_features,
    write_raster,
)
from hosts import (
    QGIS_PROCESS,
    SPECIAL_CHARACTER_DIRECTORY,
    SPECIAL_CHARACTER_FILE_NAME,
    assert_same_features,
    assert_same_raster,
    create_qgis_profile,
    run_host,
    write_small_dem,
)
from numpy.testing import assert_array_equal
from osgeo import gdal
from qgis.core import (
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
)

# The options that products require. The comparison fails until a new required option is added here.
JOB_OPTIONS = {
    "sun-azimuth": 200,
    "sun-elevation": 20,
    "azimuths": 4,
    "rain": 500,
    "duration": 4,
    "frame-interval": 2,
    "gauge-interval": 1,
    "wind": 20,
    "runoff": 50,
}


def run_qgis_process(algorithm, *values, env=None, **options):
    return run_host(
        QGIS_PROCESS,
        "run",
        algorithm,
        "--",
        *values,
        env={**create_qgis_profile("profile"), **(env or {})},
        **options,
    )


def create_model(products, dem, job):
    """Returns a model with one step per product, so that QGIS starts only once."""
    model = QgsProcessingModelAlgorithm("every product")
    for product in products:
        step = QgsProcessingModelChildAlgorithm("thalweg:" + product["name"].replace("-", ""))
        step.setChildId(product["name"])
        option_values = {
            item["name"]: job[item["name"]] for item in product["options"] if item["name"] in job
        }
        for name, value in {"input": dem, **option_values}.items():
            source = QgsProcessingModelChildParameterSource.fromStaticValue(value)
            step.addParameterSources(name.upper().replace("-", "_"), [source])
        output = QgsProcessingModelOutput(product["name"], product["name"])
        output.setChildId(product["name"])
        output.setChildOutputName("OUTPUT")
        step.setModelOutputs({product["name"]: output})
        model.addChildAlgorithm(step)
    model.updateDestinationParameters()
    return model


@pytest.mark.usefixtures("application")
def test_the_command_gdal_and_qgis_agree_on_every_product(catalogue, tmp_path):
    heights = read_raster(write_small_dem("smooth.tif")).astype(np.float32)
    heights[:80] += 8  # A knickpoint in each river.
    dem = str(write_raster(tmp_path / "dem.tif", heights))
    Path("points.csv").write_text("x,y\n{},{}\n".format(*get_cell_centre(100, 50)))
    level = float(read_raster(dem)[50, 100] + 2)
    job = {**JOB_OPTIONS, "level": level, **dict.fromkeys(("points", "gauges"), str(tmp_path / "points.csv"))}
    # These give the layers water_bodies and breaches a feature.
    corners = [get_cell_centre(*cell) for cell in ((200, 10), (215, 10), (215, 20), (200, 10))]
    vertices = [f"{x} {y}" for x, y in corners]
    write_features("lake.gpkg", [f"POLYGON(({','.join(vertices)}))"])
    write_features(
        "culvert.gpkg",
        ["LINESTRING({} {},{} {})".format(*get_cell_centre(150, 60), *get_cell_centre(160, 70))],
        diameter=[0.6],
    )
    job |= {"water-bodies": str(tmp_path / "lake.gpkg"), "culverts": str(tmp_path / "culvert.gpkg")}
    job = {name: job[name] for name in job.keys() & {option["name"] for option in catalogue["map_options"]}}
    Path("job.json").write_text(json.dumps(job))
    file_names = {item["name"]: f"{item['name']}.{item['extension']}" for item in catalogue["products"]}
    for directory in ("gdal", "qgis"):
        Path(directory).mkdir()

    run_thalweg("map", dem, "command", "--products", ",".join(file_names), "--config", "job.json")

    run_host("gdal_translate", "-sds", "-oo", "CONFIG=job.json", f"THALWEG:{dem}", "gdal/product.tif")
    for path in list(Path("gdal").glob("*.tif")):
        path.rename(path.with_name(file_names[gdal.Open(str(path)).GetMetadataItem("THALWEG_PRODUCT")]))

    model = create_model(catalogue["products"], dem, job)
    assert model.toFile("every.model3")
    outputs = {
        item.name(): file_names[item.description()] for item in model.destinationParameterDefinitions()
    }
    run_qgis_process("every.model3", *(f"{key}={tmp_path}/qgis/{file}" for key, file in outputs.items()))

    for product in catalogue["products"]:
        file = file_names[product["name"]]
        if product["storage"] != "vector":
            for host in ("gdal", "qgis"):
                assert_same_raster(f"{host}/{file}", f"command/{file}")
            continue
        run_host("ogr2ogr", f"gdal/{file}", f"THALWEG:{product['name']},config=job.json:{dem}")
        for layer in product["layers"] or [0]:
            assert read_features(f"command/{file}", layer)
            for host in ("gdal", "qgis"):
                assert_same_features(f"{host}/{file}", f"command/{file}", layer)


def test_tiled_map_matches_untiled(tmp_path):
    dem = write_raster(tmp_path / "tall.tif", create_rough_hills(300, 150))
    values = [
        f"INPUT={dem}",
        f"OUTPUT={tmp_path}/tiled",
        "MEMORY=300M",
        "TILE_ROWS=128",
        f"SCRATCH={tmp_path}/scratch",
    ]
    run_qgis_process("thalweg:map", *values)
    run_thalweg("map", dem, "untiled")
    assert read_report("tiled")["tiling"]["tile_rows"] == 128
    assert_same_maps("untiled", "tiled")
    assert list(Path("scratch").iterdir()) == []


def test_job_succeeds_with_special_characters(valley_dem, tmp_path):
    directory = tmp_path / SPECIAL_CHARACTER_DIRECTORY
    directory.mkdir()
    dem = shutil.copy(valley_dem, directory / SPECIAL_CHARACTER_FILE_NAME)
    env = {"TMPDIR": str(directory)}
    run_qgis_process("thalweg:filled", f"INPUT={dem}", f"OUTPUT={directory}/-é a:b.tif", env=env)
    assert_array_equal(read_raster(directory / "-é a:b.tif"), read_raster(valley_dem))
