#include "io/raster/height_unit.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <regex>

#include "io/common/gdal_support.hpp"
#include "io/common/raster_header.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

struct HeightUnitDefinition {
  const char* name;
  double metres;
  std::string_view aliases;  ///< Normalised, and delimited by bars.
};

constexpr std::array<HeightUnitDefinition, 7> height_units{{
    {"m", 1, "|m|metre|metres|meter|meters|masl|mamsl|maod|mahd|mnap|"},
    {"ft", 0.3048, "|ft|foot|feet|international foot|international feet|foot international|"},
    {"us-ft", 1200.0 / 3937,
     "|us ft|ftus|usft|ft us|foot us|feet us|us foot|us feet|us survey foot|us survey feet|us survey ft|"
     "survey foot|survey feet|"},
    {"dm", 0.1, "|dm|decimetre|decimetres|decimeter|decimeters|"},
    {"cm", 0.01, "|cm|centimetre|centimetres|centimeter|centimeters|"},
    {"mm", 0.001, "|mm|millimetre|millimetres|millimeter|millimeters|"},
    {"km", 1000, "|km|kilometre|kilometres|kilometer|kilometers|"},
}};

/// What drivers report for a band that has no unit.
constexpr std::string_view missing_unit_aliases = "||unknown|unspecified|undefined|none|";

using WordSpan = std::span<const std::string>;

bool matches_alias(std::string_view aliases, WordSpan words) {
  const std::string phrase = join({words.begin(), words.end()}, " ");
  return !phrase.contains('|') && aliases.contains("|" + phrase + "|");
}

/// Returns the lower-case words of a unit, with a leading number as a word of its own.
std::vector<std::string> split_unit_words(std::string_view text) {
  std::string remainder = to_lower_case(trim(text));
  std::vector<std::string> words;
  for (std::size_t length = std::min<std::size_t>(remainder.size(), 32); length > 0; --length) {
    if (!parse_number(remainder.substr(0, length))) continue;
    words.push_back(trim(remainder.substr(0, length)));
    remainder.erase(0, length);
    break;
  }
  std::erase(remainder, '.');
  const CPLStringList tokens(CSLTokenizeString2(remainder.c_str(), " _-*()[],", 0));
  for (int index = 0; index < tokens.size(); ++index) words.emplace_back(tokens[index]);
  return words;
}

/// Whether `words` are empty or name a reference surface, as "above mean sea level" and "ngvd 1929" do.
bool is_datum_phrase(WordSpan words) {
  static const std::regex phrase(
      "((above|below|ü|über) )?(the )?(((mean )?sea level|a?msl|asl|geoid|ellipsoid|(chart |ordnance )?datum|"
      "ahd|aod|odn?|nap|nh?n|lat|mllw|(navd|ngvd|egm|wgs|cgvd|nzvd|evrf|dhhn|igld|nn|rh) ?(\\d\\d|\\d{4})) "
      "?){1,2}");
  return words.empty() || std::regex_match(join({words.begin(), words.end()}, " "), phrase);
}

std::string read_band_unit(GDALRasterBand& band) {
  return *band.GetUnitType() != '\0' ? band.GetUnitType() : read_unit_attribute(band);
}

/// `node` is "VERT_CS", or null for the horizontal unit.
HeightUnit get_crs_unit(const OGRSpatialReference& crs, const char* node) {
  const char* name = nullptr;
  const double metres = crs.GetTargetLinearUnits(node, &name);
  if (name == nullptr) return {.metres = metres};
  return parse_height_unit(name).value_or(HeightUnit{name, metres});
}

/// The tolerance lets "ft" stand for the US survey foot, which is 2 parts per million longer.
bool is_same_length(const HeightUnit& a, const HeightUnit& b) {
  return std::abs(a.metres / b.metres - 1) < 1e-5;
}

/// Returns the band's unit, or nothing if it has none.
std::optional<HeightUnit> read_band_height_unit(GDALRasterBand& band, const std::string& name,
                                                const std::optional<HeightUnit>& crs_unit) {
  const std::string text = read_band_unit(band);
  if (matches_alias(missing_unit_aliases, split_unit_words(text))) return {};
  if (crs_unit && text == crs_unit->name) return crs_unit;
  const Message remedy = "set " + Message::option("z-unit") + " to the unit of the heights";
  auto unit = parse_height_unit(text);
  if (!unit) throw Error(std::format("the band unit \"{}\" of {} is not a known length", text, name), remedy);
  if (crs_unit && !is_same_length(*unit, *crs_unit)) {
    throw Error(
        std::format("{} has the band unit \"{}\" but a vertical CRS in {}", name, text, crs_unit->name),
        remedy);
  }
  return unit;
}

/// The band's own attributes (CF conventions, section 4.3) take precedence over the CRS.
bool is_depth_band(GDALRasterBand& band, const OGRSpatialReference* crs) {
  const auto get_attribute = [&](const char* key) {
    const char* value = band.GetMetadataItem(key);
    return to_lower_case(trim(value != nullptr ? value : ""));
  };
  const std::string direction = get_attribute("positive");
  if (direction == "up" || direction == "down") return direction == "down";
  const std::string standard_name = get_attribute("standard_name");
  if (standard_name == "depth" || standard_name.starts_with("depth_below_") ||
      standard_name.starts_with("sea_floor_depth")) {
    return true;
  }
  if (std::ranges::contains(split_unit_words(read_band_unit(band)), "below")) return true;
  // The BAG format stores elevations, positive up, although its files often name a depth CRS.
  const GDALDriver* driver = band.GetDataset()->GetDriver();
  return has_depth_axis(crs) && (driver == nullptr || !EQUAL(driver->GetDescription(), "BAG"));
}

}  // namespace

std::vector<std::string> list_height_unit_names() {
  std::vector<std::string> names(height_units.size());
  std::ranges::transform(height_units, names.begin(), &HeightUnitDefinition::name);
  return names;
}

std::optional<HeightUnit> parse_height_unit(std::string_view text) {
  // std::regex recurses on each character.
  constexpr std::size_t max_text_length = 100;
  if (text.size() > max_text_length) return {};
  auto all_words = split_unit_words(text);
  if (!all_words.empty() && matches_alias("|elevation|height|", WordSpan(all_words).first(1)))
    all_words.erase(all_words.begin());
  if (all_words.empty()) return {};
  // split_unit_words() retains the decimal point only in a number that starts `text`.
  const auto number = to_lower_case(trim(text)).starts_with(all_words.front())
                          ? parse_number(all_words.front())
                          : std::nullopt;
  const double multiplier = number.value_or(1);
  if (multiplier < 1e-9 || multiplier > 1e9) return {};
  const auto words = WordSpan(all_words).subspan(number ? 1 : 0);
  for (std::size_t length = 1; length <= words.size(); ++length) {
    if (!is_datum_phrase(words.subspan(length))) continue;
    for (const auto& [name, metres, aliases] : height_units) {
      if (!matches_alias(aliases, words.first(length))) continue;
      return HeightUnit{multiplier == 1 ? name : std::format("{} {}", multiplier, name), multiplier * metres};
    }
  }
  return {};
}

bool has_depth_axis(const OGRSpatialReference* crs) {
  OGRAxisOrientation orientation = OAO_Other;
  if (crs != nullptr && crs->GetAxesCount() == 3) crs->GetAxis(nullptr, 2, &orientation);
  return orientation == OAO_Down;
}

VerticalAxis resolve_vertical_axis(GDALRasterBand& band, const std::string& name,
                                   const OGRSpatialReference* crs, const std::string& z_unit) {
  std::optional<HeightUnit> crs_unit;
  if (crs != nullptr && crs->IsVertical() != 0) crs_unit = get_crs_unit(*crs, "VERT_CS");
  VerticalAxis axis{.is_depth = is_depth_band(band, crs)};
  if (!z_unit.empty()) {
    axis.unit = parse_height_unit(z_unit).value();
  } else if (const auto band_unit = read_band_height_unit(band, name, crs_unit); band_unit || crs_unit) {
    axis.unit = crs_unit ? *crs_unit : *band_unit;
  } else if (crs != nullptr && crs->IsGeographic() == 0 && std::abs(crs->GetLinearUnits() - 0.3048) < 0.001) {
    // Maps in feet usually have heights in feet, but maps in kilometres or chains have them in metres.
    axis.unit = get_crs_unit(*crs, nullptr);
    axis.is_unit_assumed = true;
  }
  axis.contradicts_crs = has_depth_axis(crs) || (crs_unit && !is_same_length(axis.unit, *crs_unit));
  return axis;
}

}  // namespace thalweg
