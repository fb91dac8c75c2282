"""Converts the engine's results to the kind of the caller's DEM."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pythalweg.arrays import get_grid_layer, is_data_array


class GeoArray(np.ndarray[Any, Any]):
    """A product of a DEM file: a NumPy array with its georeference.

    `transform` is GDAL's geotransform and `crs` is WKT. Slices and copies have None for both, since they may
    cover other ground, and arithmetic gives plain arrays.
    """

    transform: tuple[float, ...] | None = None
    crs: str | None = None
    nodata: float | None = None
    unit: str | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False, /) -> Any:
        if array is self:
            return self
        return array[()] if array.ndim == 0 else np.asarray(array)

    def __reduce__(self) -> tuple[Any, ...]:
        return create_geo_array, (np.asarray(self), vars(self))


def create_geo_array(cells: NDArray[Any], attributes: dict[str, Any]) -> GeoArray:
    array = cells.view(GeoArray)
    vars(array).update(attributes)
    return array


def create_data_array(raster: Any, cells: NDArray[Any], dem: Any) -> Any:
    layer = get_grid_layer(dem, "dem")
    bands = raster.bands
    coordinates = {name: value for name, value in layer.coords.items() if name != "band"}
    attributes = {"units": bands[0].unit} if bands[0].unit else {}
    if cells.ndim == 3:
        coordinates["band"] = [band.name for band in bands]
        result = type(layer)(cells, coordinates, ("band", *layer.dims), attrs=attributes)
    else:
        result = type(layer)(cells, coordinates, layer.dims, bands[0].name, attributes | bands[0].metadata)
    result = result.transpose(..., *(dimension for dimension in dem.dims if dimension in layer.dims))
    result.rio.set_spatial_dims(x_dim=layer.dims[1], y_dim=layer.dims[0], inplace=True)
    if raster.crs:
        result.rio.write_crs(raster.crs, inplace=True)
    result.rio.write_transform(type(layer.rio.transform()).from_gdal(*raster.geotransform), inplace=True)
    return result.rio.write_nodata(raster.nodata, inplace=True)


def convert_raster(raster: Any, dem: Any) -> Any:
    """Several bands add a leading axis."""
    bands = [raster.get_cells(index) for index in range(len(raster.bands))]
    cells = bands[0] if len(bands) == 1 else np.stack(bands)
    if is_data_array(dem):
        return create_data_array(raster, cells, dem)
    if isinstance(dem, np.ma.MaskedArray):
        mask = np.isnan(cells) if np.isnan(raster.nodata) else cells == raster.nodata
        return np.ma.MaskedArray(cells, mask, fill_value=raster.nodata)
    if isinstance(dem, str) or getattr(dem, "transform", None) is not None:
        georeference = {"transform": tuple(raster.geotransform), "crs": raster.crs or None}
        return create_geo_array(cells, georeference | {"nodata": raster.nodata, "unit": raster.bands[0].unit})
    return cells


def import_geopandas() -> Any:
    try:
        return importlib.import_module("geopandas")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "features need geopandas; install it, or write a file with output="
        ) from error


def convert_features(tables: list[Any]) -> Any:
    """Returns a GeoDataFrame, or a dictionary of them by layer name if there are several."""
    geopandas, pandas = import_geopandas(), importlib.import_module("pandas")
    frames = {}
    for table in tables:
        columns = {}
        for column in table.columns:
            values = column.values
            dtypes = {"integer": "Int64" if None in values else "int64", "real": "float64", "text": "object"}
            columns[column.name] = pandas.Series(values, dtype=dtypes[column.type_name])
        geometry = geopandas.GeoSeries.from_wkb(table.geometries, crs=table.crs or None)
        frames[table.name] = geopandas.GeoDataFrame(columns, geometry=geometry)
    return frames if len(frames) > 1 else frames.popitem()[1]
