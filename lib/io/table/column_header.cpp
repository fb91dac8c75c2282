#include "io/table/column_header.hpp"

#include <cpl_string.h>

#include <algorithm>
#include <map>
#include <regex>
#include <span>
#include <vector>

#include "platform/strings.hpp"

namespace thalweg {
namespace {

using HeaderWords = std::vector<std::string>;

/// std::regex recurses on each character, so longer headers are not parsed.
constexpr std::size_t max_header_length = 200;
constexpr std::size_t max_unit_word_count = 7;

bool matches_word(const std::string& word, const std::regex& pattern) {
  return std::regex_match(to_lower_case(word), pattern);
}

const std::map<Quantity, std::regex>& get_quantity_names() {
  static const std::map<Quantity, std::regex> names{
      {Quantity::time, std::regex("time|t|elapsed|timestamp|datetime|when|zeit|temps|tiempo|tempo|tijd")},
      {Quantity::rain, std::regex("rain|rainfall|rainrate|precip|precipitation|intensity|regen|niederschlag|"
                                  "intensität|pluie|intensité|lluvia|pioggia|chuva|neerslag")},
      {Quantity::discharge,
       std::regex("q|discharge|flow|flowrate|inflow|outflow|streamflow|hydrograph|abfluss|"
                  "durchfluss|zufluss|débit|debit|caudal|portata|vazão|afvoer|debiet")},
      {Quantity::speed, std::regex("speed|wind|windspeed|wspd|ws|velocity|windgeschwindigkeit|vent|viento")},
      {Quantity::direction, std::regex("direction|winddirection|dir|wdir|wd|from|windrichtung|richtung")},
      {Quantity::length, std::regex("(water|sea)?levels?|stage|tide|height|elevation|wse|wl|h|eta|z|pegel|"
                                    "wasserstand|niveau|nivel|livello|waterstand")}};
  return names;
}

/// Whether `word` changes neither the meaning nor the unit of a column of `quantity`.
bool is_neutral_word(const std::string& word, Quantity quantity) {
  static const std::regex any_quantity(
      "values?|data|rate|mean|average|avg|instantaneous|observed|obs|measured|simulated|design|storm|of|the|"
      "at|gauge|gage|station|site|river|stream|water|-");
  static const std::map<Quantity, std::regex> by_quantity{
      {Quantity::time, std::regex("since|from|after|start|simulation|model|run|duration")},
      {Quantity::rain, std::regex("i|p|r")},
      {Quantity::discharge, std::regex("total|daily|hourly|peak|volumetric")},
      {Quantity::speed, std::regex("10 ?m|u10")},
      {Quantity::direction, std::regex("wind|10 ?m")},
      {Quantity::length, std::regex("sea|surface|tidal|predicted|verified|above|datum|msl")}};
  return matches_word(word, any_quantity) || matches_word(word, by_quantity.at(quantity));
}

bool names_another_quantity(const std::string& word, Quantity quantity) {
  static const std::regex others(
      "(water)?levels?|stage|height|depth|elevation|wse|pegel|wasserstand|volume|storage|area|temp|"
      "temperature|cumulative|accumulated|cum|gusts?|flags?|quality|qualifiers?|cd|code|id|units?");
  return matches_word(word, others) || std::ranges::any_of(get_quantity_names(), [&](const auto& entry) {
           const auto& [other, names] = entry;
           // Some names of times and levels, such as "t" and "h", are also units.
           return other != quantity && other != Quantity::time && other != Quantity::length &&
                  word != "from" && matches_word(word, names);
         });
}

/// Whether `word`, anywhere before a unit, may scale that unit.
bool may_scale_unit(const std::string& word) {
  static const std::regex scaling(
      R"((x|×|\*|/).*\d.*|×|\*|10(\^|\*\*|e|³|⁻).*|1e.*|0[.,]\d+|1[.,]000.*|1/\d+|'?000s?|10+(s|ths?)|)"
      "(ten|hundred|thousand|million|billion)(s|ths?)?|kilo|mega|milli|centi|deci|micro|tsd|mio|"
      "per|cubic|square|sq|nautical|scaled|log|log10|ln|specific|km2|ha|acres?");
  return matches_word(word, scaling);
}

/// Whether `word` may be part of the unit that directly follows it.
bool may_prefix_unit(const std::string& word) {
  static const std::regex prefix("x|k|m|10+");
  return matches_word(word, prefix);
}

/// Whether `word` is by itself a unit of `quantity`, or a depth of rain. A single letter may be a label.
bool is_unit_word(const std::string& word, Quantity quantity) {
  return word.size() > 1 &&
         (parse_unit(word, quantity) || (quantity == Quantity::rain && parse_unit(word, Quantity::length)));
}

/// Whether `word` is a position such as "north", which labels a column and is never part of a unit.
bool is_position_word(const std::string& word) {
  static const std::regex position(
      "(north|south)?(east|west)?(ern)?|upper|lower|upstream|downstream|left|right|main");
  return matches_word(word, position);
}

/// Whether `word` looks like a name or a station number, and neither like a symbol nor like a unit's name.
bool is_proper_name(const std::string& word) {
  static const std::regex form(R"((?!10*$)\d+|(?=.*[aeiouy])[A-Za-z][a-z]{3,})");
  static const std::regex unit_stem(
      "rain|prec|flow|disch|wind|speed|gal|lit(er|re|ro)|met(er|re|ro)|inch|pulgada|pouce|zoll|feet|foot|"
      "yard|mile|"
      "furlong|acre|[ck]ub[io]|cumec|cusec|barrel|ton(ne)?s|knot|nudo|noeud|beaufort|sverdrup|tips|points|"
      "count|"
      "percent|sec|min|hour|day|week|month|year|annual|mm|cfs|cms|gp[dhms]|mgd|mld|[mk]ph");
  return std::regex_match(word, form) && !std::regex_search(to_lower_case(word), unit_stem) &&
         !may_scale_unit(word);
}

/// Splits at spaces, underscores and punctuation, and between the words of "RainRate" and "rain.mm.h".
HeaderWords split_header_words(const std::string& text) {
  static const std::regex boundary(R"(([a-z]{3})(?=[A-Z])|([A-Za-z])[.,]+|([A-Za-z]{2})-(?=[A-Za-z])|, )");
  const CPLStringList words(
      CSLTokenizeString2(std::regex_replace(text, boundary, "$1$2$3 ").c_str(), " _:;\t\r\n", 0));
  return {words.List(), words.List() + words.size()};
}

/// The USGS names a column by a time-series number, a parameter code and perhaps a statistic.
std::string expand_usgs_header(const std::string& header) {
  static const std::regex form(R"((?:(?:\d+|X)_)??(00\d{3}|30208|72137)(?:_\d{5}|_[Mm]ean)?(_cd)?)");
  static const std::map<std::string, std::string> parameters{
      {"00060", "discharge (cfs)"},    {"00061", "discharge (cfs)"}, {"72137", "discharge (cfs)"},
      {"30208", "discharge (m3/s)"},   {"00045", "rain (in)"},       {"00035", "speed (mph)"},
      {"00036", "direction (degrees)"}};
  std::smatch parts;
  if (!std::regex_match(header, parts, form)) return header;
  if (parts[2].matched) return "qualifier";
  const auto parameter = parameters.find(parts[1]);
  return parameter == parameters.end() ? "code" : parameter->second;
}

/// The words of a header around its unit.
struct HeaderParts {
  HeaderWords prefix;
  std::optional<double> unit_factor;
  HeaderWords suffix;  ///< Includes the words of brackets that hold no unit.
};

/// The unit is the content of a pair of brackets, or else the longest sequence of words that is one.
HeaderParts split_at_unit(const std::string& header, Quantity quantity) {
  static const std::regex bracketed(R"(\(((?:[^()]|\([^()]*\))*)\)|\[([^\]]*)\])");
  HeaderParts parts;
  std::string remainder = header;
  for (std::smatch match; std::regex_search(remainder, match, bracketed); remainder = match.suffix().str()) {
    (parts.unit_factor ? parts.suffix : parts.prefix).append_range(split_header_words(match.prefix()));
    const std::string content = match.str(1) + match.str(2);
    if (const auto factor = parse_unit(content, quantity); factor && !parts.unit_factor) {
      parts.unit_factor = factor;
    } else {
      parts.suffix.append_range(split_header_words(content));
    }
  }
  (parts.unit_factor ? parts.suffix : parts.prefix).append_range(split_header_words(remainder));
  if (parts.unit_factor) return parts;

  HeaderWords& words = parts.prefix;
  for (auto count = std::ssize(words); count > 0; --count) {
    if (std::cmp_greater(count, max_unit_word_count)) continue;
    for (auto first = words.begin(); words.end() - first >= count; ++first) {
      const HeaderWords unit(first, first + count);
      // Outside brackets, a number such as 7 or 2024 is more likely a label than a multiplier.
      static const std::regex label_number(R"((?!10*$)\d+)");
      if (matches_word(unit.front(), label_number)) continue;
      parts.unit_factor = parse_unit(join(unit, " "), quantity);
      if (!parts.unit_factor) continue;
      parts.suffix.insert(parts.suffix.end(), first + count, words.end());
      words.erase(first, words.end());
      return parts;
    }
  }
  return parts;
}

}  // namespace

ColumnHeader parse_column_header(const std::string& header, Quantity quantity) {
  if (header.size() > max_header_length) return {.has_unknown_words = true, .has_unmatched_unit = true};
  static const std::regex unnamed(R"(column_\d+)");
  static const std::regex depth_name("hpcp|qpcp|qgag|prcp|depth|total|amount|sum|cumulative|accumulated");
  static const std::regex numeric(R"([\d.,]+)");
  if (std::regex_match(header, unnamed)) return {};
  std::string text = CPLString(expand_usgs_header(header)).replaceAll("（", "(").replaceAll("）", ")");
  // Wind is measured at a height of 10 m, which is neither a multiplier nor part of the unit.
  static const std::regex wind_height(R"(\b10 m(?= *[(\[]))");
  if (quantity == Quantity::speed || quantity == Quantity::direction)
    text = std::regex_replace(text, wind_height, "");
  // A lower-case letter may be a unit, as in "gauge m".
  static const std::regex station_label(
      R"(([Gg]au?ge|GAU?GE|[Ss]tation|STATION|[Ss]ite|SITE)(?:[ _]?\d+|[ _][A-Z](?=$|[ _(\[])))");
  const std::string unlabelled_text = std::regex_replace(text, station_label, "$1");
  const auto [prefix, unit_factor, suffix] = split_at_unit(unlabelled_text, quantity);
  ColumnHeader result{.unit_factor = unit_factor, .has_unknown_words = unlabelled_text != text};
  // After the quantity's name or in brackets, any unknown word may be a unit. A header of names alone has
  // none.
  const bool is_name_alone =
      quantity != Quantity::time && suffix.empty() &&
      std::ranges::all_of(prefix, [&](const std::string& word) {
        return is_proper_name(word) && !matches_word(word, get_quantity_names().at(quantity));
      });
  const auto classify = [&](const std::string& word, bool precedes_unit) {
    if (matches_word(word, get_quantity_names().at(quantity))) {
      result.names_quantity = true;
    } else if (!is_neutral_word(word, quantity) && !(precedes_unit && to_lower_case(word) == "in")) {
      result.has_unknown_words = true;
      result.names_other_quantity |= names_another_quantity(word, quantity);
      result.has_unmatched_unit |= !(precedes_unit || is_name_alone || is_position_word(word)) ||
                                   may_scale_unit(word) || is_unit_word(word, quantity);
      result.is_rain_depth |= quantity == Quantity::rain && !unit_factor &&
                              (matches_word(word, depth_name) || parse_unit(word, Quantity::length));
    }
  };
  for (const std::string& word : prefix) classify(word, unit_factor.has_value());
  for (const std::string& word : suffix) classify(word, false);
  if (unit_factor && !prefix.empty()) {
    const bool is_bracketed = text.find_first_of("([") != std::string::npos;
    result.has_unmatched_unit |=
        may_prefix_unit(prefix.back()) || (!is_bracketed && matches_word(prefix.back(), numeric));
  }
  return result;
}

std::optional<std::string> remove_label(const std::string& header, const std::string& label) {
  const auto normalize = [](const std::string& text) {
    return CPLString(to_lower_case(text)).replaceAll('_', ' ');
  };
  if (label.empty()) return {};
  const std::string text = " " + normalize(header) + " ";
  const std::string target = normalize(label);
  for (auto start = text.find(target, 1); start != std::string::npos && start + target.size() < text.size();
       start = text.find(target, start + 1)) {
    const char previous = text[start - 1];
    const char next = text[start + target.size()];
    const bool fills_brackets = (previous == '(' && next == ')') || (previous == '[' && next == ']');
    const bool is_outside_brackets =
        text.find_last_of("([", start - 1) + 1 <= text.find_last_of(")]", start - 1) + 1;
    if (fills_brackets || (is_outside_brackets && std::string_view(" ,:-").contains(previous) &&
                           std::string_view(" ,:-([").contains(next))) {
      return std::string(header).replace(start - 1, target.size(), " ");
    }
  }
  return {};
}

}  // namespace thalweg
