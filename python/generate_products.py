"""Writes products.py and its stubs from the catalogue: generate_products.py THALWEG OUTPUT_DIRECTORY."""

import json
import keyword
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

OPTION_TYPES = {
    "flag": "bool",
    "integer": "int",
    "number": "float",
    "text": "Text",
    "texts": "str | Sequence[str]",
    "raster": "Raster",
    "rasters": "Raster | Sequence[FilePath]",
    "points": "Features",
    "lines": "Features",
    "region": "Raster | Features",
    "number_or_file": "float | Raster | Table",
}
# Keywords of Job that are not options of the catalogue.
JOB_PARAMETERS = [
    ("cell_size", "CellSize", "For an array: the width, or the width and height, of a cell in metres."),
    ("transform", "Transform", "For an array, in place of cell_size: an Affine, or GDAL's geotransform."),
    ("progress", "Progress", "Whether to show progress, or a function of the fraction and the stage."),
]
VECTOR_PARAMETER = ("vector", "bool", "Returns features in place of a raster.")
OUTPUT_PARAMETER = ("output", "FilePath", "Writes this file, and returns its path in place of the result.")
MODULE_HEADER = '''"""A function for each product. This file is generated from the catalogue."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from pythalweg.job import compute_once
from pythalweg.results import GeoArray
from pythalweg.argument_types import CellSize, Features, FilePath, Progress, Raster, Table, Text, Transform

if TYPE_CHECKING:
    from geopandas import GeoDataFrame
    from numpy.typing import NDArray
    from xarray import DataArray
'''


def get_identifier(name: str) -> str:
    identifier = name.replace("-", "_")
    return f"{identifier}_" if keyword.iskeyword(identifier) else identifier


def describe_option(option: Entry) -> tuple[str, str, str]:
    """Returns the option's keyword, type and help."""
    annotation = (
        f"Literal{option['choices']}"
        if option["kind"] == "choice"
        else OPTION_TYPES.get(option["kind"], "Any")
    )
    unit = f" Unit: {option['unit']}." if option["unit"] else ""
    default = f" Default: {option['default']}." if option["default"] else ""
    return get_identifier(option["name"]), annotation, option["help"] + unit + default


def wrap_text(text: str, indent: int) -> str:
    return textwrap.indent(textwrap.fill(text, 80), " " * indent)


def format_product(product: Entry, job_options: list[Entry]) -> tuple[str, str]:
    """Returns the function's source and its stubs."""
    name = get_identifier(product["name"])
    required = {
        get_identifier(option["name"])
        for option in product["options"]
        if option["required"] and not option["alternative"]
    }
    parameters = [
        *map(describe_option, product["options"]),
        *JOB_PARAMETERS,
        *map(describe_option, job_options),
    ]
    keywords = ", ".join(
        f"{key}: {annotation}" if key in required else f"{key}: {annotation} | None = None"
        for key, annotation, _ in parameters
    )
    modes = [VECTOR_PARAMETER, OUTPUT_PARAMETER] if product["also_vector"] else [OUTPUT_PARAMETER]
    unit = f" ({product['unit']})" if product["unit"] else ""
    docstring = f"{product['title']}{unit}.\n\n{wrap_text(product['help'], 0)}\n\nParameters\n----------\n"
    docstring += "dem : Raster\n    A path, a NumPy array or a georeferenced DataArray.\n"
    docstring += "".join(f"{key} : {kind}\n{wrap_text(text, 4)}\n" for key, kind, text in parameters + modes)
    mode_keywords = ", ".join(f"{key}: {annotation} | None = None" for key, annotation, _ in modes)
    source = (
        f"def {name}(dem: Raster, *, {keywords}, {mode_keywords}) -> Any:\n"
        f"    {docstring!r}\n"
        f"    return compute_once({product['name']!r}, **locals())\n"
    )

    features = "dict[str, GeoDataFrame]" if len(product["layers"]) > 1 else "GeoDataFrame"
    overloads = [("Raster", ", output: FilePath", "Path")]
    if product["storage"] == "vector":
        overloads.append(("Raster", "", features))
    else:
        if product["also_vector"]:
            overloads.append(("Raster", ", vector: Literal[True]", features))
        kinds = {"FilePath": "GeoArray", "NDArray[Any]": "NDArray[Any]", "DataArray": "DataArray"}
        overloads += [(dem, "", result) for dem, result in kinds.items()]
    stubs = "".join(
        f"@overload\ndef {name}(dem: {dem}, *, {keywords}{mode}) -> {result}:\n    {docstring!r}\n"
        for dem, mode, result in overloads
    )
    return source, stubs


def main(command: str, output_directory: str) -> None:
    catalogue = json.loads(subprocess.check_output([command, "describe", "--json"]))
    names = [get_identifier(product["name"]) for product in catalogue["products"]]
    functions = [format_product(product, catalogue["job_options"]) for product in catalogue["products"]]
    for file_name, parts in zip(("products.py", "products.pyi"), zip(*functions, strict=True), strict=True):
        text = "\n\n".join([MODULE_HEADER, f"__all__ = {names}\n", *parts])
        Path(output_directory, file_name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
