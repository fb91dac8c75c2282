"""The engine's products and options, from the `thalweg describe --json` of the plugin's own build."""

from __future__ import annotations

import json
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

PLUGIN_DIRECTORY = Path(__file__).resolve().parent


def to_parameter_name(name: str) -> str:
    """Converts an engine name to the spelling of Processing's parameters and outputs."""
    return name.upper().replace("-", "_")


@dataclass(frozen=True)
class Option:
    name: str
    title: str
    kind: str
    unit: str | None
    default: str | None
    minimum: float | None
    maximum: float | None
    choices: list[str]
    required: bool
    #: The name of an option that may be set in place of this required one.
    alternative: str | None
    advanced: bool
    help: str

    @property
    def key(self) -> str:
        return to_parameter_name(self.name)


@dataclass(frozen=True)
class Product:
    name: str
    title: str
    group: str
    storage: str
    unit: str | None
    style: str
    in_default_map: bool
    featured: bool
    also_vector: bool
    extension: str
    #: The file extensions of the raster formats, and of the vector formats, that can hold the product.
    extensions: list[str]
    vector_extensions: list[str]
    layers: list[str]
    help: str
    options: list[Option]

    @property
    def is_vector(self) -> bool:
        return self.storage == "vector"

    def get_layer_key(self, layer: str) -> str:
        return to_parameter_name(f"{self.name}-{layer}")


@dataclass(frozen=True)
class Catalogue:
    version: str
    job_options: list[Option]
    map_options: list[Option]
    products: list[Product]

    def get_product(self, name: str) -> Product:
        return next(product for product in self.products if product.name == name)


def _parse_record(record_type: Any, description: dict[str, Any]) -> Any:
    values = {field.name: description[field.name] for field in fields(record_type)}
    for name in values:
        if name.endswith(("options", "products")):
            values[name] = [
                _parse_record(Product if name == "products" else Option, item) for item in values[name]
            ]
    return record_type(**values)


@cache
def load_catalogue() -> Catalogue:
    return _parse_record(
        Catalogue, json.loads((PLUGIN_DIRECTORY / "catalogue.json").read_text(encoding="utf-8"))
    )
