#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace thalweg {

/// A physical quantity. The base units are s, mm/h, m³/s, m/s, degrees, m, s/m^(1/3), mm and m², in this
/// order.
enum class Quantity { time, rain, discharge, speed, direction, length, roughness, water_depth, area };

/// Returns the factor that converts values in `unit` to the base unit of `quantity`, or nothing unless the
/// whole of `unit` matches `[multiplier] amount [[/] [count] period]`, as "0.1 mm/5min" and "kg m-2 s-1" do.
std::optional<double> parse_unit(std::string_view unit, Quantity quantity);

/// Like parse_unit(), for the longest unit that ends `name` and starts a word, as in "area_ha" or "Area (sq
/// mi)".
std::optional<double> parse_trailing_unit(std::string_view name, Quantity quantity);

/// Whether `text` is a unit of any quantity.
bool is_unit(std::string_view text);

/// Returns the remedy for an error about a unit of `quantity`, which lists some accepted units.
std::string suggest_units(Quantity quantity);

/// Returns the factor that converts the only band of the raster `name` to the base unit of `quantity`: 1 if
/// the band declares no unit. Throws an Error if it declares a unit that does not convert.
double read_band_unit_factor(const std::string& name, Quantity quantity);

}  // namespace thalweg
