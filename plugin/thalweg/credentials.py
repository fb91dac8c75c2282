"""Keeps the credentials in layer sources out of command lines, temporary files and QGIS's log."""

from __future__ import annotations

import re

from qgis.core import QgsMapLayer, QgsRasterLayer


def may_hold_credentials(source: str) -> bool:
    """Errs towards true: URLs, connection strings and inline XML all contain one of these characters."""
    return re.search(r"://|[?=@<]", source) is not None


def describe_layer(layer: QgsMapLayer) -> str:
    """Returns a name for messages. QGIS derives a layer's default name from the last part of its source."""
    source, name = layer.source(), layer.name()
    is_from_query = "?" in source and name in source.partition("?")[2]
    return "the layer" if may_hold_credentials(name) or is_from_query else name


def split_raster_source(layer: QgsRasterLayer) -> tuple[str, list[str], str]:
    """Returns the dataset name with `authcfg` expanded, the open options and the `|credential:` items."""
    source = layer.dataProvider().dataSourceUri(True) if "authcfg=" in layer.source() else layer.source()
    name, *items = re.split(r"\|(?=option:|credential:)", re.sub(r" ?authcfg='?\w*'?", "", source))
    open_options = [item.removeprefix("option:") for item in items if item.startswith("option:")]
    return name, open_options, "".join(f"|{item}" for item in items if item.startswith("credential:"))


class Environment:
    """The variables that carry one job's private input names to the engine."""

    def __init__(self) -> None:
        self.variables: dict[str, str] = {}

    def protect_name(self, name: str) -> str:
        """Returns the argument to pass for a dataset name: itself, or a reference to a variable."""
        if not may_hold_credentials(name):
            return name
        variable = f"THALWEG_INPUT_{len(self.variables) + 1}"
        self.variables[variable] = name
        return f"env:{variable}"

    def expand_name(self, argument: str) -> str:
        """The inverse of protect_name()."""
        return self.variables.get(argument[4:], argument) if argument.startswith("env:") else argument
