#include "io/table/units.hpp"

#include <cpl_string.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>
#include <numbers>
#include <ranges>
#include <regex>
#include <vector>

#include "io/common/gdal_support.hpp"
#include "io/common/raster_header.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// std::regex recurses on each character, so longer text is not matched.
constexpr std::size_t max_unit_length = 80;
constexpr double metres_per_foot = 0.3048;
constexpr double cubic_metres_per_cubic_foot = metres_per_foot * metres_per_foot * metres_per_foot;

struct UnitDefinition {
  std::regex pattern;
  double factor;

  UnitDefinition(const char* spellings, double size) : pattern(spellings), factor(size) {}
};
using UnitDefinitions = std::vector<UnitDefinition>;

/// Returns the units that need no period, with their factors to the base unit.
const UnitDefinitions& get_complete_units(Quantity quantity) {
  static const std::map<Quantity, UnitDefinitions> units{
      {Quantity::time,
       {{"s|secs?|seconde?s?|sekunden|segundos", 1},
        {"mins?|minute[ns]?|minutos", 60},
        {"h|hrs?|hours?|std|stunden|heures|horas", 3600},
        {"d|days?|tage|jours", 86400},
        {"ms|milliseconds", 1e-3}}},
      {Quantity::rain, {{"mmph", 1}, {"iph", 25.4}}},
      {Quantity::discharge,
       {{"cumecs?|cms", 1},
        {"lps", 1e-3},
        {"cfs|cusecs?", cubic_metres_per_cubic_foot},
        {"kcfs", 1000 * cubic_metres_per_cubic_foot},
        {"ml[ /]?(d|day)(-1)?", 1000 / 86400.0}}},
      {Quantity::speed,
       {{"mps", 1}, {"kph|kmph", 1 / 3.6}, {"mph", 0.44704}, {"kn|kts?|knots?", 1852 / 3600.0}}},
      {Quantity::direction, {{"(deg|degrees?|°) ?(t|true|n)?", 1}, {"rad|radians?", 180 / std::numbers::pi}}},
      {Quantity::length,
       {{"m", 1},
        {"cm", 0.01},
        {"mm", 0.001},
        {"km", 1000},
        {"ft", metres_per_foot},
        {"us[ -](survey )?ft|ftus", 1200 / 3937.0},
        {"in", 0.0254}}},
      {Quantity::roughness, {{"s ?/m ?(1/3|0\\.33+)|s m ?-(1/3|0\\.33+)|n|dimensionless|unitless", 1}}},
      {Quantity::water_depth, {{"mm|(kg|l)(/m2| ?m-2)", 1}, {"cm", 10}, {"m", 1000}, {"in", 25.4}}},
      {Quantity::area,
       {{"m2|(sq|square) ?m", 1},
        {"km2|(sq|square) ?km", 1e6},
        {"ha|hectares?", 1e4},
        {"ac|acres?", 4046.8564224},
        {"mi2|(sq|square) ?mi(les?)?", 2589988.110336}}}};
  return units.at(quantity);
}

/// Returns the amounts that a rate divides by a period, with the rate in the base unit of one per second.
const UnitDefinitions& get_rate_amounts(Quantity quantity) {
  // A kilogram or a litre of water on a square metre is 1 mm deep.
  static const UnitDefinitions depths{
      {"mm|(kg|l)(/m2| ?m-2)", 3600}, {"cm", 36'000}, {"m", 3.6e6}, {"in", 25.4 * 3600}};
  static const UnitDefinitions volumes{{"m3|(cubic|cu) m", 1},
                                       {"l", 1e-3},
                                       {"megal", 1000},
                                       {"ft3|cf|(cubic|cu) ft", cubic_metres_per_cubic_foot},
                                       {"(acre|ac)[ -]ft", 43'560 * cubic_metres_per_cubic_foot}};
  static const UnitDefinitions distances{
      {"m", 1}, {"cm", 0.01}, {"km", 1000}, {"ft", metres_per_foot}, {"mi|miles?", 1609.344}};
  static const UnitDefinitions none;
  if (quantity == Quantity::rain) return depths;
  if (quantity == Quantity::discharge) return volumes;
  return quantity == Quantity::speed ? distances : none;
}

std::optional<double> match_unit(const UnitDefinitions& definitions, const std::string& text) {
  for (const auto& [pattern, factor] : definitions) {
    if (std::regex_match(text, pattern)) return factor;
  }
  return {};
}

/// Converts to lower-case symbols and plain exponents: "Cubic Feet per Second" becomes "cubic ft/second".
std::string normalize_unit_text(std::string_view unit) {
  static const std::vector<std::pair<std::regex, const char*>> rewrites{
      {std::regex("⁻"), "^-"},
      {std::regex("−"), "-"},
      {std::regex("¹"), "^1"},
      {std::regex("²"), "^2"},
      {std::regex("³"), "^3"},
      {std::regex(R"(\^-\^)"), "^-"},
      {std::regex(R"(\b10(\^|\*\*))"), "1e"},
      {std::regex(R"(\^|\*\*|[(){}\[\]])"), ""},
      {std::regex(R"(([a-z]\d?|-\d)\.(?=[a-z ]|$))"), "$1 "},
      {std::regex("(_|\\*|·|\xC2\xA0| )+"), " "},
      {std::regex(" per | ?/ ?"), "/"},
      {std::regex(R"(millimet(er|re)s?)"), "mm"},
      {std::regex(R"(centimet(er|re)s?)"), "cm"},
      {std::regex(R"(kilomet(er|re)s?)"), "km"},
      {std::regex(R"(\bmet(er|re)s?)"), "m"},
      {std::regex(R"(lit(er|re)s?)"), "l"},
      {std::regex("feet|foot"), "ft"},
      {std::regex("inch(es)?"), "in"}};
  std::string text = to_lower_case(unit);
  for (const auto& [pattern, replacement] : rewrites) text = std::regex_replace(text, pattern, replacement);
  return trim(text);
}

/// Removes a leading multiplier from `text` and returns it. Returns 1 if there is none.
double extract_multiplier(std::string& text) {
  static const UnitDefinitions words{{"(tenths?|1/10)( of)?( an?)? ?", 0.1},
                                     {"(hundredths?|1/100)( of)?( an?)? ?", 0.01},
                                     {"(thousands?|1,000|1 000|1000s)( of)? ", 1000},
                                     {"millions?( of)? ", 1e6}};
  // "1.000" and "1,500" have two readings, so they match nothing here.
  static const std::regex number(R"((0[.,]\d+|\d+(\.\d\d?)?(e[-+]?\d\d?)?) ?(?=[a-z]))");
  std::smatch match;
  for (const auto& [pattern, factor] : words) {
    if (!std::regex_search(text, match, pattern, std::regex_constants::match_continuous)) continue;
    if (match.suffix().length() == 0 || std::isalpha(static_cast<unsigned char>(*match.suffix().first)) == 0)
      continue;
    text = match.suffix().str();
    return factor;
  }
  if (!std::regex_search(text, match, number, std::regex_constants::match_continuous)) return 1;
  const double multiplier = parse_number(CPLString(match.str(1)).replaceAll(',', '.')).value_or(0);
  text = match.suffix().str();
  return multiplier;
}

/// Returns the seconds in the denominator of a rate, such as "/5min" or " h-1".
std::optional<double> parse_rate_period(const std::string& text) {
  static const std::regex form(R"([ /]?([1-9]\d*)?[ -]?([a-z]+)(-1)?)");
  std::smatch parts;
  if (!std::regex_match(text, parts, form) || parts[2] == "ms") return {};
  const auto seconds = match_unit(get_complete_units(Quantity::time), parts[2]);
  if (!seconds) return {};
  return *seconds * parse_number(parts.str(1)).value_or(1);
}

}  // namespace

std::optional<double> parse_unit(std::string_view unit, Quantity quantity) {
  // Case is ignored, except that "mL" is a millilitre and never the megalitre of "ML/day".
  if (unit.size() > max_unit_length || unit.contains("mL")) return {};
  // In "rain in 5 min", "in" is a preposition as likely as inches.
  static const std::regex preposition(R"(^ *in[ _]+\d)", std::regex::icase);
  if (std::regex_search(unit.begin(), unit.end(), preposition)) return {};
  std::string text = normalize_unit_text(unit);
  const double multiplier = extract_multiplier(text);
  if (multiplier <= 0) return {};
  if (const auto factor = match_unit(get_complete_units(quantity), text)) return multiplier * *factor;
  for (std::size_t length = 1; length < text.size(); ++length) {
    // The 3 of "m3/s" is an exponent, and must not be read as the count of a period.
    if (std::isdigit(static_cast<unsigned char>(text[length])) != 0) continue;
    const auto amount = match_unit(get_rate_amounts(quantity), text.substr(0, length));
    const auto seconds = amount ? parse_rate_period(text.substr(length)) : std::nullopt;
    if (seconds) return multiplier * *amount / *seconds;
  }
  return {};
}

std::optional<double> parse_trailing_unit(std::string_view name, Quantity quantity) {
  const auto is_letter = [&](std::size_t i) {
    return std::isalpha(static_cast<unsigned char>(name[i])) != 0;
  };
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (!is_letter(i) || (i > 0 && is_letter(i - 1))) continue;
    if (const auto factor = parse_unit(name.substr(i), quantity)) return factor;
  }
  return {};
}

bool is_unit(std::string_view text) {
  using enum Quantity;
  return std::ranges::any_of(std::array{time, rain, discharge, speed, direction, length},
                             [&](Quantity quantity) { return parse_unit(text, quantity).has_value(); });
}

std::string suggest_units(Quantity quantity) {
  static const std::map<Quantity, std::string_view> examples{
      {Quantity::time, "s, min, h or d"},        {Quantity::rain, "mm/h, mm/5min or in/h"},
      {Quantity::discharge, "m3/s, l/s or cfs"}, {Quantity::speed, "m/s, km/h or knots"},
      {Quantity::direction, "degrees"},          {Quantity::length, "m, cm or ft"},
      {Quantity::roughness, "s/m^(1/3)"},        {Quantity::water_depth, "mm, cm or in"},
      {Quantity::area, "m2, km2, ha or acres"}};
  return std::format("state one unit, such as {}", examples.at(quantity));
}

double read_band_unit_factor(const std::string& name, Quantity quantity) {
  const GdalErrors quiet;
  const auto dataset = open_dataset(name, GDAL_OF_RASTER);
  GDALRasterBand& band = *dataset->GetRasterBand(get_single_band(*dataset, name));
  std::string unit = trim(band.GetUnitType());
  // GeoTIFF reports the unit of a vertical CRS for a band that declares none.
  const OGRSpatialReference* crs = dataset->GetSpatialRef();
  if (quantity != Quantity::length && crs != nullptr && crs->IsVertical() != 0) {
    const char* vertical_unit = nullptr;
    crs->GetTargetLinearUnits("VERT_CS", &vertical_unit);
    if (vertical_unit != nullptr && unit == vertical_unit) unit.clear();
  }
  if (unit.empty()) unit = read_unit_attribute(band);
  constexpr std::array<std::string_view, 5> placeholders{"", "-", "none", "unknown", "unspecified"};
  if (std::ranges::contains(placeholders, to_lower_case(unit)) ||
      (quantity == Quantity::roughness && unit == "1"))
    return 1;
  if (const auto factor = parse_unit(unit, quantity)) return *factor;
  throw Error(std::format("cannot convert the band unit \"{}\" of {}", unit.substr(0, max_unit_length), name),
              suggest_units(quantity));
}

}  // namespace thalweg
