"""Resolves the DEM and the options of the map tools, as the algorithms do."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from . import engine
from .algorithms import Algorithm
from .catalogue import Option, load_catalogue
from .inputs import get_layer_path
from .parameters import Values

CATCHMENT_PRODUCT, PATH_PRODUCT = "watersheds", "streamlines"
#: The options that choose points, lines or reaches, for which a click leaves no choice.
EXCLUDED_OPTIONS = (
    "points",
    "expected-area-field",
    "crossings",
    "crossing-area",
    "crossing-spacing",
    "spacing",
    "separation",
    "direction",
    "segment-length",
)
JOB_OPTIONS = ("device", "memory", "scratch")


@dataclass
class ResolvedInputs:
    """All of a query but its product and its point."""

    program: str = ""
    dem: str = ""
    #: The CRS in which QGIS draws the DEM. The option `crs` changes no coordinate, so it does not count.
    crs: QgsCoordinateReferenceSystem = field(default_factory=QgsCoordinateReferenceSystem)
    options: dict[str, list[str]] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)


def list_click_options() -> list[Option]:
    catalogue = load_catalogue()
    options = {
        option.name: option
        for name in (CATCHMENT_PRODUCT, PATH_PRODUCT)
        for option in catalogue.get_product(name).options
        if option.name not in EXCLUDED_OPTIONS
    }
    return [*options.values(), *(option for option in catalogue.job_options if option.name in JOB_OPTIONS)]


class ResolvingAlgorithm(Algorithm):
    """Fills in `resolved`. It is in no toolbox; as an algorithm, QGIS can run it in the background."""

    def __init__(self, resolved: ResolvedInputs) -> None:
        super().__init__("", list_click_options())
        self.resolved = resolved

    def createInstance(self) -> ResolvingAlgorithm:
        return ResolvingAlgorithm(self.resolved)

    def name(self) -> str:
        return "resolveinputs"

    def displayName(self) -> str:
        return "Preparing Thalweg's inputs"

    def initAlgorithm(self, _configuration: Values | None = None) -> None:
        self.add_dem_parameter()
        self.add_option_parameters()

    def processAlgorithm(
        self, values: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        job, inputs = self.prepare_job(values, context, feedback)
        resolved = self.resolved
        resolved.program, resolved.dem = engine.find_program(), inputs.dem_name
        resolved.crs, resolved.labels = inputs.dem.crs(), job.labels
        for argument in job.options:
            name, _, value = argument.removeprefix("--").partition("=")
            # A query goes through a pipe, which keeps credentials as private as the environment does.
            resolved.options.setdefault(name, []).append(inputs.environment.expand_name(value))
        self.dem_reference = ""  # The panel remembers its DEM itself, and may have another by now.
        return {}


def _list_layers(value: Any, project: QgsProject) -> Iterator[tuple[QgsMapLayer, bool]]:
    """Yields the project's layers in a parameter value, each with whether only its selection counts."""
    is_definition = isinstance(value, QgsProcessingFeatureSourceDefinition)
    for item in (
        value if isinstance(value, list) else [value.source.staticValue() if is_definition else value]
    ):
        if isinstance(item, str) and (layer := project.mapLayer(item)) is not None:
            yield layer, is_definition and value.selectedFeaturesOnly


def _get_file_version(path: str) -> tuple[int, int, int] | None:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _describe_nodata(layer: QgsRasterLayer) -> list[Any]:
    provider = layer.dataProvider()
    return [
        (
            provider.useSourceNoDataValue(band),
            # As text, because an open limit is NaN, which equals nothing.
            [str((item.min(), item.max(), item.bounds())) for item in provider.userNoDataValues(band)],
        )
        for band in range(1, layer.bandCount() + 1)
    ]


class InputWatcher:
    """Detects the changes in QGIS and on disk after which the inputs must be resolved again."""

    def __init__(self) -> None:
        self._edit_counts: dict[str, int] = {}

    def compute_fingerprint(self, values: Values, project: QgsProject) -> list[Any]:
        layer_states = [
            self._describe_layer(layer, uses_selection)
            for value in values.values()
            for layer, uses_selection in _list_layers(value, project)
        ]
        operations = project.transformContext().coordinateOperations()
        return [dict(values), layer_states, operations, engine.get_configured_program()]

    def _describe_layer(self, layer: QgsMapLayer, uses_selection: bool) -> list[Any]:
        state: list[Any] = [layer.source(), layer.crs(), _get_file_version(get_layer_path(layer))]
        if isinstance(layer, QgsRasterLayer) and layer.isValid():
            state.append(_describe_nodata(layer))
        elif isinstance(layer, QgsVectorLayer):
            selection = sorted(layer.selectedFeatureIds()) if uses_selection else None
            state += [layer.subsetString(), layer.featureCount(), self._count_edits(layer), selection]
        return state

    def _count_edits(self, layer: QgsVectorLayer) -> int:
        layer_id, counts = layer.id(), self._edit_counts

        def record_edit() -> None:
            counts[layer_id] += 1

        if layer_id not in counts:
            counts[layer_id] = 0
            for signal in (layer.layerModified, layer.afterRollBack, layer.dataChanged):
                signal.connect(record_edit)
        return counts[layer_id]
