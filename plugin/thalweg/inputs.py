"""Converts QGIS layers to names that the engine can open, with their settings in QGIS applied."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSource,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from .credentials import Environment
from .rasters import resolve_raster, warp_to_dem


def get_layer_path(layer: QgsMapLayer) -> str:
    return QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path") or ""


class Inputs:
    """The inputs of one job. Copies are written to Processing's temporary directory."""

    def __init__(
        self,
        dem: QgsRasterLayer,
        crs_override: str,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        self.dem = dem
        #: Also the CRS of features that have none.
        self.dem_crs = QgsCoordinateReferenceSystem(crs_override) if crs_override else dem.crs()
        self.context = context
        self.feedback = feedback
        self.environment = Environment()
        self._paths: list[Path] = []
        self.register_layer(dem)
        self.dem_name = resolve_raster(dem, context.transformContext(), feedback)
        self.dem_argument = self.environment.protect_name(self.dem_name)

    def register_layer(self, layer: QgsMapLayer | None) -> None:
        if layer is not None and (path := get_layer_path(layer)):
            self._paths.append(Path(path))

    def check_output_path(self, output: str) -> None:
        """The engine protects the files that it receives, but cannot know the originals of copies."""
        if Path(output).is_file() and any(path.is_file() and path.samefile(output) for path in self._paths):
            raise QgsProcessingException(f"{output} is an input of this job; write to another name.")

    def resolve_layer(self, layer: QgsMapLayer, *, is_categorical: bool = False) -> str:
        """Returns the command-line argument for a layer."""
        self.register_layer(layer)
        if not isinstance(layer, QgsRasterLayer):
            return self.get_table_path(layer) or self.copy_features(layer)
        transform_context = self.context.transformContext()
        name = resolve_raster(layer, transform_context, self.feedback)
        if self._has_datum_transformation(layer.crs()):
            name = warp_to_dem(
                layer, name, self.dem, self.dem_crs, transform_context, is_categorical=is_categorical
            )
        return self.environment.protect_name(name)

    def get_table_path(self, layer: QgsVectorLayer) -> str:
        """Returns the file of a saved, unfiltered table without geometry, which the engine parses itself."""
        if layer.providerType() != "ogr" or layer.isSpatial() or layer.subsetString() or layer.isModified():
            return ""
        path = get_layer_path(layer)
        return path if Path(path).suffix.lower() in (".csv", ".tsv", ".txt") and Path(path).is_file() else ""

    def copy_features(self, source: QgsProcessingFeatureSource | QgsVectorLayer) -> str:
        """Returns a copy with the selection, filter, unsaved edits, CRS and datum transformation applied."""
        path = QgsProcessingUtils.generateTempFilename("input.gpkg")
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = "GPKG"
        options.fileEncoding = "UTF-8"
        # Under its default name, the primary key would take over a field "fid" whose values may repeat.
        options.layerOptions = ["FID=thalweg_row", "GEOMETRY_NAME=thalweg_shape", "SPATIAL_INDEX=NO"]
        crs = source.sourceCrs() if source.sourceCrs().isValid() else self.dem_crs
        transform_context, transform = self.context.transformContext(), None
        if self._has_datum_transformation(crs):
            transform, crs = QgsCoordinateTransform(crs, self.dem_crs, transform_context), self.dem_crs
        writer = QgsVectorFileWriter.create(
            path, source.fields(), source.wkbType(), crs, transform_context, options
        )
        # A selection has no fixed order, and the engine numbers points by their order.
        for feature in source.getFeatures(QgsFeatureRequest().addOrderBy("$id")):
            if transform is not None and feature.hasGeometry():
                geometry = feature.geometry()
                try:
                    geometry.transform(transform)
                except QgsCsException as error:
                    raise QgsProcessingException(
                        f"Cannot transform feature {feature.id()} to the DEM's CRS: {error}"
                    ) from None
                feature.setGeometry(geometry)
            if self.feedback.isCanceled() or writer.hasError() or not writer.addFeature(feature):
                break
        error_message = writer.errorMessage() if writer.hasError() else ""
        del writer  # Closes the file.
        if error_message:
            raise QgsProcessingException(f"Cannot copy features to {path}: {error_message}")
        return path

    def _has_datum_transformation(self, crs: QgsCoordinateReferenceSystem) -> bool:
        """If the project has none, the engine reprojects with PROJ's default operation, as QGIS does."""
        return bool(self.context.transformContext().calculateCoordinateOperation(crs, self.dem_crs))
