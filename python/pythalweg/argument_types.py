"""The types of arguments. Those of optional packages are structural, so that none has to be imported."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias


class Array(Protocol):
    """A NumPy array or an xarray DataArray."""

    def __array__(self) -> Any: ...


class Table(Protocol):
    """A pandas DataFrame or Series, or their GeoPandas kinds."""

    def to_csv(self, path_or_buf: Any, /) -> Any: ...


class Crs(Protocol):
    """A CRS of pyproj or rasterio."""

    def to_wkt(self) -> str: ...


FilePath: TypeAlias = str | os.PathLike[str]
Raster: TypeAlias = FilePath | Array
Features: TypeAlias = FilePath | Table | Array | Sequence[Sequence[float]]
Text: TypeAlias = FilePath | int | Crs
CellSize: TypeAlias = float | tuple[float, float]
Transform: TypeAlias = Sequence[float]
Progress: TypeAlias = bool | Callable[[float, str], object]
