"""The algorithms: one for a whole map, and one class that serves for every product."""

from __future__ import annotations

import html
from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputHtml,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingOutputRasterLayer,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtGui import QIcon

from . import engine, parameters
from .catalogue import PLUGIN_DIRECTORY, Option, Product, load_catalogue, to_parameter_name
from .credentials import describe_layer
from .destinations import RasterDestination, VectorDestination, check_requested_format
from .engine import Job
from .inputs import Inputs
from .parameters import SEA_BED_LABEL, Values, format_unit, replace_flags_with_labels, require_layer
from .recent_inputs import (
    choose_default_dem,
    get_dem_reference,
    is_main_thread,
    recent_inputs,
    remember_dem,
    replace_layers_with_ids,
)
from .results import LayerGroup, has_user_style, list_results, load_on_completion

ICON = str(PLUGIN_DIRECTORY / "icon.svg")


class Algorithm(QgsProcessingAlgorithm):
    """Takes a DEM and the catalogue's options, and returns the files that the engine writes."""

    def __init__(self, summary: str, options: list[Option]) -> None:
        super().__init__()
        self.summary = summary
        self.options = options
        self.dem_reference = ""

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def groupId(self) -> str:
        return self.group().lower()

    def shortDescription(self) -> str:
        return html.escape(replace_flags_with_labels(self.summary, self.options), quote=False)

    def shortHelpString(self) -> str:
        lines = [self.shortDescription()]
        lines += [
            f"<b>{html.escape(option.title)}</b>. {self.parameterDefinition(option.key).help()}"
            for option in self.options
            if not option.advanced
        ]
        lines.append(
            "Give the DEM as it is: pits, flats, holes, degrees and feet need no preparing. Lengths are "
            "ground metres. Hover over an option for its meaning."
        )
        return "\n".join(lines)

    def add_dem_parameter(self) -> None:
        parameter = QgsProcessingParameterRasterLayer("INPUT", "DEM")
        if is_main_thread():  # Each dialog creates its own instance of the algorithm.
            parameter.setGuiDefaultValueOverride(choose_default_dem(QgsProject.instance()))
        self.addParameter(parameter)

    def add_option_parameters(self) -> None:
        for option in self.options:
            for definition in parameters.create_definitions(option, self.options):
                self.addParameter(definition)

    def add_layer_outputs(self, product: Product) -> None:
        for layer in product.layers:
            self.addOutput(
                QgsProcessingOutputVectorLayer(product.get_layer_key(layer), f"{product.title}: {layer}")
            )

    def prepare_job(
        self, values: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> tuple[Job, Inputs]:
        dem = require_layer(self.parameterAsRasterLayer(values, "INPUT", context), "INPUT", values)
        self.dem_reference = get_dem_reference(context.project(), dem)
        inputs = Inputs(dem, self.parameterAsString(values, "CRS", context).strip(), context, feedback)
        options = parameters.format_options(self, self.options, values, inputs)
        labels = {option.name: option.title for option in self.options} | {"sea-level=0": SEA_BED_LABEL}
        return Job(inputs.dem_argument, options, inputs.environment.variables, labels), inputs

    def postProcessAlgorithm(self, context: QgsProcessingContext, _feedback: QgsProcessingFeedback) -> Values:
        if is_main_thread():
            remember_dem(context.project(), self.dem_reference)
        return {}


def run_engine(command: str, job: Job, inputs: Inputs, output: str, *extra_options: str) -> list[str]:
    inputs.check_output_path(output)
    if inputs.feedback.isCanceled():
        return []
    return engine.run_job(
        command, replace(job, options=[*job.options, *extra_options]), output, inputs.feedback
    )


def get_job_options(*excluded_names: str) -> list[Option]:
    return [option for option in load_catalogue().job_options if option.name not in excluded_names]


class ProductAlgorithm(Algorithm):
    def __init__(self, product: Product) -> None:
        unit = f" Unit: {format_unit(product.unit)}." if product.unit else ""
        super().__init__(product.help + unit, product.options + get_job_options("overwrite", "qml"))
        self.product = product

    def createInstance(self) -> ProductAlgorithm:
        return ProductAlgorithm(self.product)

    def name(self) -> str:
        return self.product.name.replace("-", "")

    def displayName(self) -> str:
        return self.product.title

    def group(self) -> str:
        # The toolbox lists the algorithms without a group before the groups.
        return "" if self.product.featured else self.product.group

    def tags(self) -> list[str]:
        return [
            "dem",
            "terrain",
            self.product.group.lower(),
            self.product.name,
            *self.product.name.split("-"),
        ]

    def initAlgorithm(self, _configuration: Values | None = None) -> None:
        product = self.product
        self.add_dem_parameter()
        self.add_option_parameters()
        if product.is_vector:
            self.addParameter(VectorDestination("OUTPUT", product.title, product.vector_extensions))
        else:
            self.addParameter(RasterDestination("OUTPUT", product.title, product.extensions))
        if product.also_vector:
            title = f"{product.title} as features"
            self.addParameter(
                VectorDestination("OUTPUT_FEATURES", title, product.vector_extensions, optional=True)
            )
        self.add_layer_outputs(product)

    def processAlgorithm(
        self, values: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        job, inputs = self.prepare_job(values, context, feedback)
        outputs = self.write_output(job, inputs, values, "OUTPUT")
        if self.product.also_vector and values.get("OUTPUT_FEATURES"):
            outputs |= self.write_output(job, inputs, values, "OUTPUT_FEATURES")
        return outputs

    def resolve_destination(
        self, values: Values, key: str, context: QgsProcessingContext
    ) -> tuple[str, QgsProject | None, str]:
        """Returns the path, the destination project and the layer's name, without scheduling the load."""
        value, project, name = values.get(key), None, ""
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            project, name = value.destinationProject, value.destinationName
            value = value.sink.valueAsString(context.expressionContext())[0]
        if isinstance(value, str) and value.startswith("memory:"):
            value = QgsProcessing.TEMPORARY_OUTPUT
        path = self.parameterAsOutputLayer({key: value}, key, context)
        is_temporary = Path(path).is_relative_to(QgsProcessingUtils.tempFolder())
        return path, project, name or (self.product.title if is_temporary else Path(path).stem)

    def write_output(self, job: Job, inputs: Inputs, values: Values, key: str) -> Values:
        context = inputs.context
        path, project, name = self.resolve_destination(values, key, context)
        check_requested_format(values.get(key), path)
        style_options = ["--qml"] if project is not None and not has_user_style(self.product, path) else []
        files = run_engine(self.product.name, job, inputs, path, "--overwrite", *style_options)
        if not files:
            return {}
        results = list_results(self.product, path, files, is_vector=key == "OUTPUT_FEATURES")
        if results[0].source.startswith("GPKG:"):
            # QGIS 3.22 resolves a source that is not a file only among the layers that are already loaded.
            context.temporaryLayerStore().addMapLayer(QgsRasterLayer(results[0].source, name, "gdal"))
        if project is not None:
            group = LayerGroup(name, project, results, None) if self.product.layers else None
            for result in results:
                load_on_completion(context, project, result, result.title if group else name, key, group)
        if not self.product.layers:
            return {key: results[0].source}
        return {key: path} | {result.key: result.source for result in results}


class MapAlgorithm(Algorithm):
    def __init__(self) -> None:
        products = load_catalogue().products
        default_map_options = {
            option.name for product in products if product.in_default_map for option in product.options
        }
        options = [
            replace(option, advanced=option.advanced or option.name not in default_map_options)
            for option in load_catalogue().map_options
        ]
        super().__init__(
            "Channels, basins, contributing area and hillslopes from one DEM, as a styled map with a report. "
            "The products share their work, so this is faster than making them one by one.",
            options + get_job_options("qml"),
        )
        self.finished_values: Values = {}

    def createInstance(self) -> MapAlgorithm:
        return MapAlgorithm()

    def name(self) -> str:
        return "map"

    def displayName(self) -> str:
        return "Map landscape"

    def group(self) -> str:
        return ""

    def tags(self) -> list[str]:
        return ["dem", "terrain", "hydrology", "stream", "river", "watershed", "catchment"]

    def initAlgorithm(self, _configuration: Values | None = None) -> None:
        products = load_catalogue().products
        self.add_dem_parameter()
        names, default = (
            [product.name for product in products],
            [product.name for product in products if product.in_default_map],
        )
        self.addParameter(
            QgsProcessingParameterEnum("PRODUCTS", "Products", names, True, default, False, True)
        )
        self.add_option_parameters()
        self.addParameter(QgsProcessingParameterBoolean("LOAD", "Add the map to the project", True))
        self.addParameter(QgsProcessingParameterFolderDestination("OUTPUT", "Folder for the map"))
        for product in products:
            output = QgsProcessingOutputVectorLayer if product.is_vector else QgsProcessingOutputRasterLayer
            self.addOutput(output(to_parameter_name(product.name), product.title))
            self.add_layer_outputs(product)
        self.addOutput(QgsProcessingOutputHtml("REPORT", "Report"))

    def processAlgorithm(
        self, values: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        job, inputs = self.prepare_job(values, context, feedback)
        names = self.parameterAsEnumStrings(values, "PRODUCTS", context)
        selected_products = [product for product in load_catalogue().products if product.name in names]
        if not selected_products:
            raise QgsProcessingException("Choose at least one product.")
        directory = self.parameterAsFileOutput(values, "OUTPUT", context)
        paths = [str(Path(directory, f"{product.name}.{product.extension}")) for product in selected_products]
        for path in paths:
            inputs.check_output_path(path)
        files = run_engine("map", job, inputs, directory, "--products=" + ",".join(names))
        if not files:
            return {}
        results = [
            result
            for product, path in zip(selected_products, paths)
            for result in list_results(product, path, files)
        ]
        project = context.project()
        if project is not None and self.parameterAsBoolean(values, "LOAD", context):
            # The project is saved with this source, so it must not hold an expanded authcfg.
            dem_source = inputs.dem_name if inputs.dem_argument == inputs.dem_name else inputs.dem.source()
            hillshade_source = (dem_source, self.parameterAsInt(values, "BAND", context) or 1)
            group = LayerGroup(
                f"Landscape of {describe_layer(inputs.dem)}", project, results, hillshade_source
            )
            for result in results:
                load_on_completion(context, project, result, result.title, result.key, group)
        outputs = {"OUTPUT": directory, "REPORT": str(Path(directory, "report.html"))}
        outputs |= {to_parameter_name(product.name): path for product, path in zip(selected_products, paths)}
        self.finished_values = replace_layers_with_ids(values)
        return outputs | {result.key: result.source for result in results}

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> Values:
        results = super().postProcessAlgorithm(context, feedback)
        if self.finished_values and is_main_thread():
            recent_inputs.map_finished.emit(self.finished_values)
        return results
