"""Gives the engine a raster layer in a format that it reads, with QGIS's CRS, nodata and datum shift."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterNuller,
    QgsRasterPipe,
    QgsRasterRange,
)

from .credentials import describe_layer, may_hold_credentials, split_raster_source
from .readers import can_engine_read

STRIP_CELL_COUNT = 1 << 22
#: The engine treats this value as nodata in a raster that declares none.
DEFAULT_SENTINEL = -9999
CREATION_OPTIONS = ["BIGTIFF=IF_NEEDED", "INTERLEAVE=BAND"]


def format_wkt(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL)


def _call_gdal(layer: QgsRasterLayer, function: Any, *arguments: Any, **keywords: Any) -> gdal.Dataset:
    """GDAL's messages quote dataset names, so they are shown only for a source without credentials."""
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        dataset, reason = function(*arguments, **keywords), gdal.GetLastErrorMsg()
    except RuntimeError as error:  # Another plugin may have enabled GDAL's exceptions.
        dataset, reason = None, str(error)
    finally:
        gdal.PopErrorHandler()
    if dataset is None:
        detail = "" if may_hold_credentials(layer.source()) else f": {reason}"
        raise QgsProcessingException(f"Cannot read or copy {describe_layer(layer)}{detail}")
    return dataset


def _create_copy_path(layer: QgsRasterLayer, extension: str) -> str:
    """Outputs record the file names of their inputs, so the copy of a local file keeps its stem."""
    source = layer.source()
    stem = Path(source).stem if not may_hold_credentials(source) and Path(source).is_file() else "input"
    return QgsProcessingUtils.generateTempFilename(f"{stem}.{extension}")


def _has_user_nodata(layer: QgsRasterLayer) -> bool:
    return any(layer.dataProvider().userNoDataValues(number) for number in range(1, layer.bandCount() + 1))


def _match_range(values: np.ndarray, value_range: QgsRasterRange) -> np.ndarray:
    """A limit of NaN is open, and compares false."""
    bounds, types = value_range.bounds(), QgsRasterRange.BoundsType
    is_below = np.less if bounds in (types.IncludeMinAndMax, types.IncludeMin) else np.less_equal
    is_above = np.greater if bounds in (types.IncludeMinAndMax, types.IncludeMax) else np.greater_equal
    return ~(is_below(values, value_range.min()) | is_above(values, value_range.max()))


def _copy_to_geotiff(layer: QgsRasterLayer, source: gdal.Dataset, feedback: QgsProcessingFeedback) -> str:
    """Applies the user's nodata. QGIS's own writer would restore an unticked value, and drop the unit."""
    path = _create_copy_path(layer, "tif")
    first_band = source.GetRasterBand(1)
    keywords = {"creationOptions": CREATION_OPTIONS, "callback": lambda *_: int(not feedback.isCanceled())}
    # Without a nodata value, NaN marks the cells, in a type that also holds every other value.
    if first_band.GetNoDataValue() is None and _has_user_nodata(layer):
        keywords["outputType"] = gdal.DataTypeUnion(first_band.DataType, gdal.GDT_Float32)
    copy = _call_gdal(layer, gdal.Translate, path, source, **keywords)
    strip_row_count = max(STRIP_CELL_COUNT // copy.RasterXSize, 1)
    for band_number in range(1, copy.RasterCount + 1):
        band, ranges = copy.GetRasterBand(band_number), layer.dataProvider().userNoDataValues(band_number)
        nodata, scale, offset = band.GetNoDataValue(), band.GetScale() or 1, band.GetOffset() or 0
        for row in range(0, copy.RasterYSize if ranges else 0, strip_row_count):
            values = band.ReadAsArray(0, row, copy.RasterXSize, min(strip_row_count, copy.RasterYSize - row))
            # QGIS compares the ranges with scaled values.
            scaled = values if (scale, offset) == (1, 0) else values.astype(np.float64) * scale + offset
            is_nodata = np.any([_match_range(scaled, value_range) for value_range in ranges], axis=0)
            values[is_nodata] = math.nan if nodata is None else nodata
            band.WriteArray(values, 0, row)
    return path


def _copy_from_provider(layer: QgsRasterLayer, transform_context: QgsCoordinateTransformContext) -> str:
    """Copies a layer that GDAL does not provide."""
    if layer.width() == 0:
        raise QgsProcessingException(
            f"{describe_layer(layer)} has no fixed grid; export it as a GeoTIFF first."
        )
    path = _create_copy_path(layer, "tif")
    pipe = QgsRasterPipe()
    pipe.set(layer.dataProvider().clone())
    nuller = QgsRasterNuller()
    for band_number in range(1, layer.bandCount() + 1):
        nuller.setNoData(band_number, layer.dataProvider().userNoDataValues(band_number))
    pipe.insert(1, nuller)
    writer = QgsRasterFileWriter(path)
    if error := writer.writeRaster(
        pipe, layer.width(), layer.height(), layer.extent(), layer.crs(), transform_context
    ):
        raise QgsProcessingException(f"Cannot copy {describe_layer(layer)} to {path} (QGIS error {error}).")
    return path


def resolve_raster(
    layer: QgsRasterLayer, transform_context: QgsCoordinateTransformContext, feedback: QgsProcessingFeedback
) -> str:
    """Returns a dataset name under which the engine reads the layer with QGIS's CRS and nodata."""
    if layer.providerType() != "gdal":
        return _copy_from_provider(layer, transform_context)
    provider = layer.dataProvider()
    name, open_options, credentials = split_raster_source(layer)
    band_numbers = range(1, layer.bandCount() + 1)
    unticked_bands = [
        number
        for number in band_numbers
        if provider.sourceHasNoDataValue(number) and not provider.useSourceNoDataValue(number)
    ]
    has_user_nodata = _has_user_nodata(layer)
    has_assigned_crs = layer.crs().isValid() and layer.crs() != provider.crs()
    is_in_memory = "/vsimem/" in name or name.startswith("MEM:")
    needs_copy = has_user_nodata or is_in_memory or not can_engine_read(name)
    if not (open_options or unticked_bands or has_assigned_crs or needs_copy):
        return name + credentials

    source = _call_gdal(layer, gdal.OpenEx, name, gdal.OF_RASTER, open_options=open_options)
    wkt = format_wkt(layer.crs()) if has_assigned_crs else None
    vrt = _call_gdal(
        layer,
        gdal.Translate,
        "",
        source,
        format="VRT",
        outputSRS=wkt,
        noData="none" if unticked_bands else None,
    )
    for number in band_numbers:
        if (
            number not in unticked_bands
            and (nodata := source.GetRasterBand(number).GetNoDataValue()) is not None
        ):
            vrt.GetRasterBand(number).SetNoDataValue(nodata)
    if needs_copy:
        return _copy_to_geotiff(layer, vrt, feedback)
    if may_hold_credentials(name + credentials):  # Inline XML keeps them off the disk.
        return vrt.GetMetadata("xml:VRT")[0].strip() + credentials
    path = _create_copy_path(layer, "vrt")
    _call_gdal(layer, gdal.Translate, path, vrt)
    return path


def _invert_operation(operation: str) -> str:
    header, *steps = operation.split("+step")
    steps = [step.replace("+inv", "") if "+inv" in step else f" +inv {step}" for step in steps or [header]]
    return "+proj=pipeline " + " ".join(f"+step{step}" for step in reversed(steps))


def warp_to_dem(
    layer: QgsRasterLayer,
    name: str,
    dem: QgsRasterLayer,
    dem_crs: QgsCoordinateReferenceSystem,
    transform_context: QgsCoordinateTransformContext,
    *,
    is_categorical: bool,
) -> str:
    """Resamples `name` to the DEM's grid like the engine, but with the project's datum transformation."""
    operation = transform_context.calculateCoordinateOperation(layer.crs(), dem_crs)
    if transform_context.mustReverseCoordinateOperation(layer.crs(), dem_crs):
        operation = _invert_operation(operation)
    source = _call_gdal(layer, gdal.OpenEx, name.partition("|credential:")[0], gdal.OF_RASTER)
    first_band, extent = source.GetRasterBand(1), dem.extent()
    # QGIS's operations take longitude first, as CRSs given by PROJ strings do.
    projection = {
        "srcSRS": layer.crs().toProj(),
        "dstSRS": dem_crs.toProj(),
        "coordinateOperation": operation,
    }
    resampling = "near"
    if not is_categorical:
        transform = _call_gdal(layer, gdal.Warp, "", source, format="VRT", **projection).GetGeoTransform()
        is_finer = abs(transform[1] * transform[5]) < dem.rasterUnitsPerPixelX() * dem.rasterUnitsPerPixelY()
        resampling = "average" if is_finer else "bilinear"
    may_hold_sentinel = first_band.GetMaskFlags() == gdal.GMF_ALL_VALID and first_band.DataType not in (
        gdal.GDT_Byte,
        gdal.GDT_UInt16,
        gdal.GDT_UInt32,
    )
    path = _create_copy_path(layer, "tif")
    warped = _call_gdal(
        layer,
        gdal.Warp,
        path,
        source,
        outputBounds=(extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()),
        width=dem.width(),
        height=dem.height(),
        outputType=gdal.GDT_Float32,
        srcNodata=DEFAULT_SENTINEL if may_hold_sentinel else None,
        dstNodata="nan",
        resampleAlg=resampling,
        errorThreshold=0.01,
        creationOptions=CREATION_OPTIONS,
        **projection,
    )
    warped.SetProjection(format_wkt(dem_crs))
    band = warped.GetRasterBand(1)
    band.SetUnitType(first_band.GetUnitType())
    band.SetScale(first_band.GetScale() or 1)
    band.SetOffset(first_band.GetOffset() or 0)
    return path
