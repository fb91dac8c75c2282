"""Loads results into the project: named, in the engine's styles, and in drawing order."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsHillshadeRenderer,
    QgsLayerTreeGroup,
    QgsLayerTreeLayer,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsRasterTransparency,
    QgsUnitTypes,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtGui import QPainter

from .catalogue import Product, load_catalogue, to_parameter_name

#: The network's layers from the top. Water covers the markers of the confluences inside it.
NETWORK_ORDER = (
    "NETWORK_OUTLETS",
    "NETWORK_BREACHES",
    "NETWORK_WATER_BODIES",
    "NETWORK_HEADS",
    "NETWORK_CONFLUENCES",
    "NETWORK_REACHES",
    "NETWORK_MAIN_CATCHMENTS",
    "NETWORK_BASINS",
)


@dataclass(frozen=True)
class Result:
    """One layer that a job has written."""

    key: str
    title: str
    source: str
    product: Product


def _get_sibling_paths(product: Product, first: Path) -> dict[str, Path]:
    """In a single-layer format, the first layer has the given file name, and each other one STEM_layer."""
    return {layer: first.with_name(f"{first.stem}_{layer}{first.suffix}") for layer in product.layers}


def has_user_style(product: Product, path: str) -> bool:
    """Returns whether the engine's styles would replace one that QGIS saved, which starts with a DOCTYPE."""
    styles = [
        file.with_suffix(".qml") for file in (Path(path), *_get_sibling_paths(product, Path(path)).values())
    ]
    return any(style.is_file() and not style.read_bytes().startswith(b"<?xml") for style in styles)


def _get_product_source(product: Product, path: str, is_vector: bool) -> str:
    """Returns the source of a single-layer product. A GeoPackage may also hold the user's other layers."""
    if Path(path).suffix.lower() != ".gpkg":
        return path
    dataset = gdal.OpenEx(path)
    layers = [dataset.GetLayerByIndex(index) for index in range(dataset.GetLayerCount())]
    layer_names = {layer.GetName() for layer in layers}
    raster_names = [name for name, _ in dataset.GetSubDatasets()]
    if is_vector:
        # A table without geometry has no metadata, but has the product's name.
        layer_name = next(
            (layer.GetName() for layer in layers if layer.GetMetadataItem("THALWEG_PRODUCT") == product.name),
            product.name.replace("-", "_"),
        )
        # QGIS opens the first layer of a file, and watersheds precede their paths.
        own_names = {layer_name, "layer_styles", *(["longest_paths"] if layer_name == "watersheds" else [])}
        is_first = dataset.GetLayerByIndex(0).GetName() in (layer_name, "layer_styles")
        return path if is_first and layer_names <= own_names else f"{path}|layername={layer_name}"
    matches = (
        name for name in raster_names if gdal.Open(name).GetMetadataItem("THALWEG_PRODUCT") == product.name
    )
    return next(matches, path)


def list_results(product: Product, path: str, files: list[str], *, is_vector: bool = False) -> list[Result]:
    if not product.layers:
        return [
            Result(
                to_parameter_name(product.name),
                product.title,
                _get_product_source(product, path, is_vector or product.is_vector),
                product,
            )
        ]
    siblings = _get_sibling_paths(product, Path(path))
    written_paths = set(map(Path, files))
    has_file_per_layer = any(sibling in written_paths for sibling in siblings.values())
    results = []
    for layer, sibling in siblings.items():
        source = (
            str(sibling if sibling in written_paths else path)
            if has_file_per_layer
            else f"{path}|layername={layer}"
        )
        title = layer.replace("_", " ").capitalize()
        if any(title == other.title for other in load_catalogue().products):
            title += " as features"
        results.append(Result(product.get_layer_key(layer), title, source, product))
    return results


def _read_height_factor(map_directory: Path) -> float:
    """Returns the engine's vertical exaggeration for a map, times the metres in a unit of its heights."""
    path = map_directory / "overview.png"
    overview = gdal.Open(str(path)) if path.is_file() else None
    return float((overview and overview.GetMetadataItem("THALWEG_HEIGHT_FACTOR")) or 1)


def create_hillshade(dem: str, band: int, height_factor: float, project: QgsProject) -> QgsRasterLayer:
    layer = QgsRasterLayer(dem, "Hillshade", "gdal")
    for other in project.mapLayers().values():  # The user may have assigned a CRS to the DEM's layer.
        if other.source() == layer.source() and other.crs().isValid():
            layer.setCrs(other.crs())
    provider = layer.dataProvider()
    renderer = QgsHillshadeRenderer(provider, band, 315, 45)
    metres = QgsUnitTypes.DistanceUnit.DistanceMeters
    renderer.setZFactor(height_factor * QgsUnitTypes.fromUnitToUnitFactor(metres, layer.crs().mapUnits()))
    # Without a transparency table, NaN that is not declared as nodata would be black.
    renderer.setRasterTransparency(QgsRasterTransparency())
    layer.setRenderer(renderer)
    # Pale shadows keep thin rivers legible.
    layer.brightnessFilter().setBrightness(64)
    layer.brightnessFilter().setContrast(-23)
    # Nearest-neighbour resampling would shade the cells as steps.
    provider.setZoomedInResamplingMethod(provider.ResamplingMethod.Cubic)
    provider.setZoomedOutResamplingMethod(provider.ResamplingMethod.Bilinear)
    layer.setResamplingStage(Qgis.RasterResamplingStage.Provider)
    return layer


class LayerGroup:
    """Collects a job's layers, which QGIS loads in the order of their paths, into one layer tree group."""

    def __init__(
        self, title: str, project: QgsProject, results: list[Result], hillshade_source: tuple[str, int] | None
    ) -> None:
        self.title = title
        self.project = project
        self.results = results
        self.hillshade_source = hillshade_source
        self.layers: dict[str, QgsMapLayer] = {}

    def add_layer(self, result: Result, layer: QgsMapLayer) -> None:
        self.layers[result.key] = layer
        if len(self.layers) == len(self.results):
            self._arrange_layers()

    def _arrange_layers(self) -> None:
        layers = [self.layers[result.key] for result in self.results]
        nodes = [self.project.layerTreeRoot().findLayer(layer.id()) for layer in layers]
        if any(node is None for node in nodes):
            return
        parent = nodes[0].parent()
        indices = [
            index for index, child in enumerate(parent.children()) if any(child is node for node in nodes)
        ]
        group = parent.insertGroup(min(indices), self.title)
        visible_keys = _select_visible_keys(self.results)
        for key, layer in sorted(zip((result.key for result in self.results), layers), key=_get_drawing_rank):
            if isinstance(layer, QgsRasterLayer):
                layer.setBlendMode(QPainter.CompositionMode.CompositionMode_Multiply)
            _add_to_group(group, layer, key in visible_keys)
        if self.hillshade_source is not None:
            height_factor = _read_height_factor(
                Path(self.results[0].source.partition("|layername=")[0]).parent
            )
            hillshade = create_hillshade(*self.hillshade_source, height_factor, self.project)
            _add_to_group(group, self.project.addMapLayer(hillshade, False), True)
        for node in nodes:
            node.parent().removeChildNode(node)


def _get_drawing_rank(entry: tuple[str, QgsMapLayer]) -> tuple[int, int]:
    """Sorts (key, layer) from the top: other points and lines, the network, other polygons, and rasters."""
    key, layer = entry
    if key in NETWORK_ORDER:
        return 1, 1 + NETWORK_ORDER.index(key)
    # The geometry types of points, lines and polygons are 0, 1 and 2.
    return (int(layer.geometryType()), 0) if isinstance(layer, QgsVectorLayer) else (2, 1)


def _select_visible_keys(results: list[Result]) -> set[str]:
    """Returns the network's layers, and those of the first product that the user added to the default map."""
    products = [result.product for result in results]
    networks = [product for product in products if product.name == "network"]
    theme = next((product for product in products if not product.in_default_map), (networks or products)[0])
    keys = {result.key for result in results if result.product.name in ("network", theme.name)}
    # The catchments' hues would alter the colours of another product.
    return keys if theme.name == "network" else keys - {"NETWORK_MAIN_CATCHMENTS", "NETWORK_BASINS"}


def _add_to_group(group: QgsLayerTreeGroup, layer: QgsMapLayer, visible: bool) -> None:
    node = QgsLayerTreeLayer(layer)
    node.setItemVisibilityChecked(visible)
    node.setExpanded(False)
    group.addChildNode(node)


class ResultPostProcessor(QgsProcessingLayerPostProcessorInterface):
    #: QGIS owns each instance, but calls its Python overrides only while Python holds a reference too.
    instances: ClassVar[list[ResultPostProcessor]] = []

    def __init__(self, result: Result, group: LayerGroup | None) -> None:
        super().__init__()
        self.result = result
        self.group = group
        ResultPostProcessor.instances[:] = [
            *(other for other in ResultPostProcessor.instances if not sip.isdeleted(other)),
            self,
        ]

    def postProcessLayer(
        self, layer: QgsMapLayer, _context: QgsProcessingContext, _feedback: QgsProcessingFeedback
    ) -> None:
        layer.loadDefaultStyle()
        metadata = layer.metadata()
        metadata.setTitle(self.result.title)
        metadata.setAbstract(self.result.product.help)
        layer.setMetadata(metadata)
        layer.triggerRepaint()
        if self.group is not None:
            self.group.add_layer(self.result, layer)


def load_on_completion(
    context: QgsProcessingContext,
    project: QgsProject,
    result: Result,
    name: str,
    output: str,
    group: LayerGroup | None = None,
) -> None:
    """Makes QGIS load a result when the algorithm has finished."""
    hints = QgsProcessingUtils.LayerHint
    product = result.product
    hint = hints.Vector if product.is_vector else hints.UnknownType if product.also_vector else hints.Raster
    details = QgsProcessingContext.LayerDetails(name, project, output, hint)
    details.forceName = True
    context.addLayerToLoadOnCompletion(result.source, details)
    context.layerToLoadOnCompletionDetails(result.source).setPostProcessor(ResultPostProcessor(result, group))
