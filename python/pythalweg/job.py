"""Runs the engine on one DEM."""

import json
import os
import sys
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pythalweg import _engine
from pythalweg.argument_types import CellSize, FilePath, Progress, Raster, Transform
from pythalweg.arrays import convert_array, convert_data_array, is_data_array
from pythalweg.errors import Notice, OptionError
from pythalweg.options import OptionConverter
from pythalweg.progress import open_progress
from pythalweg.results import convert_features, convert_raster, import_geopandas


def warn_caller(message: str) -> None:
    """Issues a Notice from the first stack frame outside this package."""
    frame, stack_level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, stack_level = frame.f_back, stack_level + 1
    warnings.warn(message, Notice, stacklevel=stack_level)


class Job:
    """One DEM with its options. Products share their stages, so drainage is computed once for all of them.

    Parameters
    ----------
    dem : Raster
        A path, a NumPy array or a georeferenced DataArray.
    cell_size : CellSize
        For an array: the width, or the width and height, of a cell in metres.
    transform : Transform
        For an array, in place of cell_size: an Affine, or GDAL's geotransform.
    progress : Progress
        Whether to show progress, or a function of the fraction and the stage.
    keep_stages : bool
        With False, nothing is cached between calls, and arrays are read in place and not copied.
    **options
        Any product's options, as in its function. Each method takes further options for that call alone.
    """

    def __init__(
        self,
        dem: Raster,
        *,
        cell_size: CellSize | None = None,
        transform: Transform | None = None,
        progress: Progress | None = None,
        keep_stages: bool = True,
        **options: Any,
    ) -> None:
        self._dem: Any = os.fsdecode(dem) if isinstance(dem, os.PathLike) else dem
        self._progress = progress
        self._lock = threading.Lock()
        self._converter = OptionConverter(copies_arrays=keep_stages)
        self._settings = self._converter.update_settings(_engine.Settings(), options)
        has_georeference = isinstance(self._dem, str) or is_data_array(dem)
        if has_georeference and (cell_size is not None or transform is not None):
            keyword = "transform" if cell_size is None else "cell_size"
            raise OptionError(f"{keyword} applies only to a NumPy array", "omit it", keyword)
        if isinstance(self._dem, str):
            source = self._dem
        elif is_data_array(dem):
            source = convert_data_array(dem, "dem", keep_stages)
        else:
            source = convert_array(dem, "dem", keep_stages, cell_size, transform)
        self._source, self._keeps_stages = source, keep_stages
        self._open_engine_job()

    def _open_engine_job(self) -> None:
        self._job = _engine.Job(self._source, self._settings)
        self._job.keep_stages(self._keeps_stages)
        self._process_id = os.getpid()

    def compute(self, product: str, *, vector: bool = False, **options: Any) -> Any:
        """Returns a raster of the DEM's kind, or features as a GeoDataFrame or a dictionary of them by layer.

        `vector` selects features for a product that has both forms, such as watersheds.
        """
        if vector or _engine.is_vector_product(product):
            import_geopandas()  # Fails before the work is done.
            return convert_features(self._run(_engine.Job.compute_features, options, product))
        return convert_raster(self._run(_engine.Job.compute_array, options, product), self._dem)

    def write(self, product: str, path: FilePath, **options: Any) -> Path:
        """Writes a product in the format that the extension of `path` names, and returns that path."""
        self._run(_engine.Job.write, options, product, os.fsdecode(path))
        return Path(path)

    def map(self, output_directory: FilePath, products: Sequence[str] = (), **options: Any) -> list[Path]:
        """Writes products, by default those of the default map, with a report. Returns the files' paths."""
        names = [products] if isinstance(products, str) else list(products)
        return [
            Path(name) for name in self._run(_engine.Job.map, options, os.fsdecode(output_directory), names)
        ]

    @property
    def report(self) -> dict[str, Any]:
        """The report of the latest call, as in report.json."""
        with self._lock:
            return json.loads(self._job.report())

    def _run(self, method: Callable[..., Any], options: Mapping[str, object], *arguments: object) -> Any:
        notices: list[str] = []
        with self._lock, open_progress(self._progress) as callback:
            # Forked processes share the position of an open file, so each opens the DEM itself.
            if self._process_id != os.getpid():
                self._open_engine_job()
            self._job.set_settings(self._converter.update_settings(self._settings, options))
            result = method(self._job, callback, notices, *arguments)
        for notice in notices:
            warn_caller(notice)
        return result


def compute_once(
    product: str, /, dem: Raster, output: FilePath | None, vector: bool | None = None, **options: Any
) -> Any:
    """The body of each product's function."""
    job = Job(dem, keep_stages=False, **options)
    return job.compute(product, vector=bool(vector)) if output is None else job.write(product, output)
