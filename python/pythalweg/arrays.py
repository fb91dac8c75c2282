"""Converts NumPy arrays and DataArrays to the engine's input arrays."""

import importlib
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pythalweg import _engine
from pythalweg.argument_types import CellSize, Transform
from pythalweg.errors import OptionError

# Coordinates that were stored as float32 are uneven by up to this fraction of a cell.
MAX_COORDINATE_ERROR = 0.25


def is_data_array(value: object) -> bool:
    return "xarray" in sys.modules and isinstance(value, sys.modules["xarray"].DataArray)


def prepare_cells(values: Any, name: str, copy: bool) -> NDArray[Any]:
    """Returns a two-dimensional array that the engine can read in place, with NaN for masked cells."""
    cells = np.asanyarray(values)
    if cells.ndim == 3 and cells.shape[0] == 1:
        cells = cells[0]
    if cells.ndim != 2 or cells.size == 0:
        raise OptionError(f"{name} has the shape {cells.shape}", "give one band of rows and columns", name)
    if cells.dtype.kind not in "biuf":
        raise OptionError(f"{name} has the dtype {cells.dtype}", "give real numbers", name)
    # NumPy's promotion gives the smallest float that holds every value.
    float_type = np.float32 if np.result_type(cells.dtype, np.float32).itemsize == 4 else np.float64
    if np.ma.is_masked(cells):
        return np.ma.filled(cells.astype(float_type), np.nan)
    dtype = {"b": np.uint8, "f": float_type}.get(cells.dtype.kind, cells.dtype.newbyteorder("="))
    is_strided_by_cells = all(stride % cells.itemsize == 0 for stride in cells.strides)
    needs_copy = not is_strided_by_cells or not cells.flags.aligned
    # A memory map may be larger than memory.
    needs_copy |= copy and not isinstance(values, np.memmap)
    return np.asarray(cells).astype(dtype, copy=needs_copy)


def get_geotransform(transform: Transform) -> tuple[float, ...]:
    """Returns GDAL's order of coefficients, for an Affine or for six numbers that are in that order."""
    coefficients = transform.to_gdal() if hasattr(transform, "to_gdal") else tuple(transform)
    if len(coefficients) != 6:
        raise OptionError(
            f"transform has {len(coefficients)} numbers", "give an Affine or GDAL's six", "transform"
        )
    return tuple(map(float, coefficients))


def convert_array(
    values: Any, name: str, copy: bool, cell_size: CellSize | None = None, transform: Transform | None = None
) -> Any:
    """Returns an input array for a NumPy array, with the georeference of a GeoArray if none is given."""
    crs, nodata = "", getattr(values, "nodata", None)
    if cell_size is None and transform is None and getattr(values, "transform", None) is not None:
        transform, crs = values.transform, values.crs or ""
    if cell_size is not None and transform is not None:
        raise OptionError("cell_size and transform are both given", "give one", "cell_size")
    if name == "dem" and cell_size is None and transform is None:
        raise OptionError("the array has no georeference", "give cell_size or transform", "cell_size")
    size = None if cell_size is None else np.asarray(cell_size, float).ravel()
    if size is not None and (size.size not in (1, 2) or not np.all(np.isfinite(size) & (size > 0))):
        raise OptionError(f"cell_size is {cell_size}", "give one or two positive numbers", "cell_size")
    return _engine.create_input_array(
        prepare_cells(values, name, copy),
        nodata,
        None if size is None else (size[0], size[-1]),
        None if transform is None else get_geotransform(transform),
        crs,
        getattr(values, "unit", None) or "",
    )


def get_grid_layer(data_array: Any, name: str) -> Any:
    """Returns the DataArray with only the dimensions y and x, in that order."""
    rioxarray = importlib.import_module("rioxarray")  # This also registers the accessor `rio`.
    try:
        grid_dimensions = data_array.rio.y_dim, data_array.rio.x_dim
    except rioxarray.exceptions.RioXarrayError as error:
        cause = f"{name} has no x and y among its dimensions {data_array.dims}"
        raise OptionError(cause, "name them with rio.set_spatial_dims", name) from error
    others = [dimension for dimension in data_array.dims if dimension not in grid_dimensions]
    if any(data_array.sizes[dimension] != 1 for dimension in others):
        raise OptionError(f"{name} has the sizes {dict(data_array.sizes)}", "select one band", name)
    layer = data_array.squeeze(others, drop=True).transpose(*grid_dimensions)
    layer.encoding = data_array.encoding
    return layer.rio.set_spatial_dims(x_dim=grid_dimensions[1], y_dim=grid_dimensions[0])


def get_layer_transform(layer: Any, name: str) -> tuple[float, ...]:
    """Returns the geotransform of the coordinates. The stored one is stale after slicing with a step."""
    stored = layer.rio.transform()
    if stored.b or stored.d:
        return get_geotransform(stored)
    for dimension in layer.dims:
        if dimension not in layer.coords:
            if layer.rio.grid_mapping in layer.coords or "transform" in layer.attrs:
                return get_geotransform(stored)
            raise OptionError(f"{name} has no coordinates for {dimension}", "assign them", name)
        coordinates = layer[dimension].to_numpy().astype(float)
        expected, step = np.linspace(coordinates[0], coordinates[-1], coordinates.size, retstep=True)
        if np.any(abs(coordinates - expected) > MAX_COORDINATE_ERROR * abs(step)):
            raise OptionError(f"{name} has unevenly spaced {dimension} coordinates", "resample it", name)
    computed = layer.rio.transform(recalc=True)
    # The stored transform has a file's exact coefficients.
    is_current = np.allclose((stored.a, stored.e), (computed.a, computed.e), rtol=1e-9, atol=0)
    return get_geotransform(stored if is_current else computed)


def convert_data_array(data_array: Any, name: str, copy: bool) -> Any:
    layer = get_grid_layer(data_array, name)
    cells, nodata = layer.to_numpy(), layer.rio.nodata
    # These attributes remain only where the values have not been decoded.
    scale, offset = layer.attrs.get("scale_factor", 1), layer.attrs.get("add_offset", 0)
    if (scale, offset) != (1, 0):
        cells, nodata = np.where(cells == nodata, np.nan, cells * np.float64(scale) + offset), None
    return _engine.create_input_array(
        prepare_cells(cells, name, copy),
        None if nodata is None else float(nodata),
        None,
        get_layer_transform(layer, name),
        layer.rio.crs.to_wkt() if layer.rio.crs else "",
        str(layer.attrs.get("units", "")),
    )
