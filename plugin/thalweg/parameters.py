"""Converts the catalogue's options to Processing parameters, and their values to command-line options."""

from __future__ import annotations

import html
import re
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from .catalogue import Option, to_parameter_name
from .credentials import may_hold_credentials
from .inputs import Inputs

Values = dict[str, Any]
SourceType = QgsProcessing.SourceType

FEATURE_TYPES = {
    "points": SourceType.TypeVectorPoint,
    "lines": SourceType.TypeVectorLine,
    "region": SourceType.TypeVectorPolygon,
}
#: Options of lines that also take the outlines of polygons.
OUTLINE_OPTIONS = ("barriers", "boundary")
#: An option that accepts two kinds of value gets a second parameter, since a QGIS widget accepts one kind.
#: Each entry has the suffixes of that parameter's name and label, and its layer types.
ALTERNATIVES = {
    "region": ("_RASTER", "as a raster", [SourceType.TypeRaster]),
    "number_or_file": ("_LAYER", "from a raster or table", [SourceType.TypeRaster, SourceType.TypeVector]),
}
#: A region that is detected by default gets a check box with this suffix, which passes "none" if cleared.
DETECTION_SUFFIX = "_DETECT"
#: Models of format version 1 hold a sea level of 0, which was the default and floods no land. So 0 counts as
#: unset, and this check box passes it.
SEA_BED_KEY, SEA_BED_LABEL = "SEA_BED", "Ground below 0 m at the edge is sea bed"
MAX_SPIN_BOX_INTEGER = 2**31 - 1


def format_unit(unit: str) -> str:
    return re.sub(r"(?<=m)[23]\b", lambda power: "²" if power[0] == "2" else "³", unit)


def replace_flags_with_labels(text: str, options: list[Option]) -> str:
    """Replaces each --option in the catalogue's help text with its label."""
    titles = {option.name: f"“{option.title}”" for option in options}
    return re.sub(r"(?<![\w-])--([a-z][a-z-]*)", lambda match: titles.get(match[1], match[0]), text)


def _create_number_parameter(option: Option, label: str, optional: bool) -> QgsProcessingParameterNumber:
    is_integer = option.kind == "integer"
    types = QgsProcessingParameterNumber.Type
    default = None if option.default is None else (int if is_integer else float)(option.default)
    number = QgsProcessingParameterNumber(
        option.key,
        label,
        types.Integer if is_integer else types.Double,
        default,
        optional and default is None,
    )
    if option.minimum is not None:
        number.setMinimum(option.minimum)
    if option.maximum is not None:
        number.setMaximum(min(option.maximum, MAX_SPIN_BOX_INTEGER) if is_integer else option.maximum)
    return number


def _create_parameter(option: Option, label: str) -> QgsProcessingParameterDefinition:
    key = option.key
    optional = not option.required or option.alternative is not None or option.kind in ALTERNATIVES
    if option.kind == "flag":
        return QgsProcessingParameterBoolean(key, label, option.default == "true")
    if option.kind in ("integer", "number", "number_or_file"):
        return _create_number_parameter(option, label, optional)
    if option.kind == "raster":
        return QgsProcessingParameterRasterLayer(key, label, optional=optional)
    if option.kind == "rasters":
        return QgsProcessingParameterMultipleLayers(key, label, SourceType.TypeRaster, optional=optional)
    if option.kind in FEATURE_TYPES:
        polygon_types = [SourceType.TypeVectorPolygon] if option.name in OUTLINE_OPTIONS else []
        return QgsProcessingParameterFeatureSource(
            key, label, [FEATURE_TYPES[option.kind], *polygon_types], optional=optional
        )
    optional = optional and option.default is None
    if option.kind == "choice":  # By name, so that saved models survive a new choice.
        return QgsProcessingParameterEnum(key, label, option.choices, False, option.default, optional, True)
    return QgsProcessingParameterString(key, label, option.default, optional=optional)


def _is_detected(option: Option) -> bool:
    return option.kind == "region" and option.default == "auto"


def _get_keyword_keys(option: Option) -> dict[str, str]:
    """Returns the keywords that a number also takes, by the name of the check box that passes each."""
    keywords = option.choices if option.kind in ("integer", "number") else []
    return {to_parameter_name(f"{option.name}-{keyword}"): keyword for keyword in keywords}


def create_definitions(option: Option, all_options: list[Option]) -> list[QgsProcessingParameterDefinition]:
    label = option.title + (f" ({format_unit(option.unit)})" if option.unit else "")
    parameters = [_create_parameter(option, label)]
    if option.kind in ALTERNATIVES:
        suffix, label_suffix, types = ALTERNATIVES[option.kind]
        parameters.append(
            QgsProcessingParameterMapLayer(
                option.key + suffix, f"{label}, {label_suffix}", optional=True, types=types
            )
        )
    if _is_detected(option):
        parameters.append(
            QgsProcessingParameterBoolean(
                option.key + DETECTION_SUFFIX, f"{label}: detect if none are given", True
            )
        )
    parameters += [
        QgsProcessingParameterBoolean(key, f"{option.title}: {keyword}", False)
        for key, keyword in _get_keyword_keys(option).items()
    ]
    if option.name == "sea-level":
        parameters.append(QgsProcessingParameterBoolean(SEA_BED_KEY, SEA_BED_LABEL, False))
    for parameter in parameters:
        separator_hint = " Put | between several." if option.kind == "texts" else ""
        parameter.setHelp(
            html.escape(replace_flags_with_labels(option.help, all_options) + separator_hint, quote=False)
        )
        if option.advanced:
            parameter.setFlags(parameter.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
    return parameters


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value) or getattr(value, "isNull", bool)()


def require_layer(layer: Any, key: str, values: Values) -> Any:
    if layer is None:
        source = str(values.get(key))
        display_name = "the layer" if may_hold_credentials(source) else source
        raise QgsProcessingException(f"Cannot load {display_name} for {key}; check its name and format.")
    return layer


def _get_option_values(
    algorithm: QgsProcessingAlgorithm, option: Option, values: Values, inputs: Inputs
) -> list[str]:
    """Returns the values to pass for an option, which are none if it has its default."""
    key, context = option.key, inputs.context
    for keyword_key, keyword in _get_keyword_keys(option).items():
        if algorithm.parameterAsBoolean(values, keyword_key, context):
            return [keyword]
    if option.name == "sea-level" and algorithm.parameterAsDouble(values, key, context) == 0:
        return ["0"] if algorithm.parameterAsBoolean(values, SEA_BED_KEY, context) else []
    if option.kind in ALTERNATIVES and not is_blank(
        values.get(alternative_key := key + ALTERNATIVES[option.kind][0])
    ):
        if option.kind in FEATURE_TYPES and not is_blank(values.get(key)):
            raise QgsProcessingException(f"“{option.title}” is given twice; keep one.")
        layer = require_layer(
            algorithm.parameterAsLayer(values, alternative_key, context), alternative_key, values
        )
        return [inputs.resolve_layer(layer, is_categorical=option.kind == "region")]
    if is_blank(values.get(key)):
        is_disabled = _is_detected(option) and not algorithm.parameterAsBoolean(
            values, key + DETECTION_SUFFIX, context
        )
        return ["none"] if is_disabled else []
    if option.kind == "raster":
        return [
            inputs.resolve_layer(
                require_layer(algorithm.parameterAsRasterLayer(values, key, context), key, values)
            )
        ]
    if option.kind == "rasters":
        layers = algorithm.parameterAsLayerList(values, key, context)
        # QGIS leaves out the layers that it cannot load.
        if len(layers) < (len(values[key]) if isinstance(values[key], list) else 1):
            require_layer(None, key, values)
        # Interpolation would invent classes.
        return [inputs.resolve_layer(layer, is_categorical=True) for layer in layers]
    if option.kind in FEATURE_TYPES:
        layer = algorithm.parameterAsVectorLayer(values, key, context)
        inputs.register_layer(layer)
        is_whole_layer = layer is not None and not isinstance(
            values[key], QgsProcessingFeatureSourceDefinition
        )
        if is_whole_layer and (table := inputs.get_table_path(layer)):
            return [table]
        return [
            inputs.copy_features(
                require_layer(algorithm.parameterAsSource(values, key, context), key, values)
            )
        ]
    if option.kind == "flag":
        text = "true" if algorithm.parameterAsBoolean(values, key, context) else "false"
        return [] if text == (option.default or "false") else [text]
    if option.kind in ("integer", "number", "number_or_file"):
        number = algorithm.parameterAsDouble(values, key, context)
        # The engine reads a DEM of several bands only if the band is given.
        is_needed = option.name == "band" and inputs.dem.bandCount() > 1
        is_default = option.default and number == float(option.default)
        return [] if is_default and not is_needed else [repr(number).removesuffix(".0")]
    text = algorithm.parameterAsString(values, key, context).strip()
    if option.name == "scheduler":
        text = inputs.environment.protect_name(text)
    texts = text.split("|") if option.kind == "texts" else [text]
    return [item.strip() for item in texts if item.strip() and item != option.default]


def format_options(
    algorithm: QgsProcessingAlgorithm, options: list[Option], values: Values, inputs: Inputs
) -> list[str]:
    return [
        f"--{option.name}={text}"
        for option in options
        for text in _get_option_values(algorithm, option, values, inputs)
    ]
