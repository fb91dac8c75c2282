"""Converts keyword arguments to the engine's settings."""

import os
import tempfile
import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pythalweg import _engine
from pythalweg.arrays import convert_array, convert_data_array, is_data_array
from pythalweg.errors import Error, OptionError


def format_value(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return value.to_wkt() if hasattr(value, "to_wkt") else str(value)


class OptionConverter:
    """Passes features and tables through temporary files, which last as long as this object."""

    def __init__(self, copies_arrays: bool) -> None:
        self._copies_arrays = copies_arrays

    @cached_property
    def _directory(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="pythalweg-")

    def __del__(self) -> None:
        if "_directory" in vars(self):
            self._directory.cleanup()

    def update_settings(self, settings: Any, options: Mapping[str, object]) -> Any:
        """Returns a copy of `settings` with the options that are not None."""
        updated = _engine.Settings(settings)
        for keyword, value in options.items():
            try:
                if value is not None:
                    self._set_option(updated, keyword.rstrip("_"), value)
            except Error as error:
                # The engine suggests a name as the command spells it.
                remedy = error.remedy if error.option else error.remedy.replace("-", "_")
                raise OptionError(error.cause, remedy, keyword) from None
        return updated

    def _set_option(self, settings: Any, name: str, value: Any) -> None:
        if is_data_array(value) and value.ndim > 0:
            settings.set_array(name, convert_data_array(value, name, self._copies_arrays))
        elif hasattr(value, "to_csv"):
            settings.set(name, self._write_table(name, value))
        elif (
            isinstance(value, list | tuple)
            and all(isinstance(item, str | os.PathLike) for item in value)
            and value
        ):
            for item in value:
                settings.set(name, format_value(item))
        elif np.ndim(value) == 0:
            text = format_value(value.item() if hasattr(value, "item") else value)
            settings.set(name, f"EPSG:{text}" if name == "crs" and text.isdigit() else text)
        elif _engine.takes_points(name):
            settings.set(name, self._write_points(name, value))
        else:
            settings.set_array(name, convert_array(value, name, self._copies_arrays))

    def _create_path(self, file_name: str) -> str:
        """Returns a new path each time, because a rewritten input would invalidate every cached stage."""
        return str(Path(tempfile.mkdtemp(dir=self._directory.name), file_name))

    def _write_points(self, name: str, points: Any) -> str:
        coordinates = np.atleast_2d(np.asarray(points, float))
        if coordinates.shape[1:] != (2,):
            raise OptionError(f"{name} has the shape {coordinates.shape}", "give a sequence of (x, y)", name)
        path = self._create_path(f"{name}.csv")
        np.savetxt(path, coordinates, fmt="%.10f", delimiter=",", header="x,y", comments="")
        return path

    def _write_table(self, name: str, table: Any) -> str:
        if not hasattr(table, "to_file"):
            path = self._create_path(f"{name}.csv")
            table.to_csv(path, index=table.index.name is not None or table.index.dtype.kind == "M")
            return path
        path = self._create_path(f"{name}.gpkg")
        with warnings.catch_warnings():
            # Features without a CRS are in the DEM's.
            warnings.filterwarnings("ignore", "'crs' was not provided")
            # By default a column named fid would have to hold unique integers.
            table.to_file(path, driver="GPKG", FID="pythalweg_fid")
        return path
