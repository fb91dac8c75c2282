#include "io/table/calendar.hpp"

#include <cpl_string.h>
#include <cpl_time.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>
#include <format>
#include <map>
#include <regex>

#include "platform/strings.hpp"

namespace thalweg {
namespace {

/// std::regex recurses on each character, so longer text is not matched.
constexpr std::size_t max_date_length = 60;

double parse_submatch(const std::ssub_match& part) { return parse_number(part.str()).value_or(0); }

/// Returns 1 to 12 for a month's number, English name or abbreviation, and otherwise an invalid month.
int parse_month(const std::string& text) {
  constexpr std::array<std::string_view, 12> names{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
  if (const auto number = parse_number(text)) return static_cast<int>(*number);
  const auto* name =
      std::ranges::find_if(names, [&](auto full) { return full.starts_with(to_lower_case(text)); });
  return static_cast<int>(name - names.begin()) + 1;
}

/// Matches a date at the start of the text. `groups` are the submatches of the year, month and day.
struct DateForm {
  DateOrder order;
  std::regex pattern;
  std::array<int, 3> groups;
};

const std::vector<DateForm>& get_date_forms() {
  using enum DateOrder;
  // Only the orders year-month-day and day-month-year are written with full stops.
  static const std::vector<DateForm> forms{
      {year_month_day, std::regex(R"((\d{4})[-/.](\d\d?|[A-Za-z]{3})[-/.](\d\d?)(?!\d))"), {1, 2, 3}},
      {year_month_day, std::regex(R"(((?:1[89]|2[01])\d\d)(\d\d)(\d\d))"), {1, 2, 3}},
      {day_month_year, std::regex(R"((\d\d?)([-/]|\. ?)(\d\d?)\2(\d{4}|\d\d)(?!\d))"), {4, 3, 1}},
      {day_month_year,
       std::regex(R"((\d\d?)\.?[-/ ]?([A-Za-z]{3,9})\.?[-/ ]?(\d{4}|\d\d)(?![\d]))"),
       {3, 2, 1}},
      {month_day_year, std::regex(R"((\d\d?)([-/])(\d\d?)\2(\d{4}|\d\d)(?!\d))"), {4, 1, 3}},
      {month_day_year, std::regex(R"(([A-Za-z]{3,9})\.?[-/ ](\d\d?),?[-/ ](\d{4})(?!\d))"), {3, 1, 2}},
      {short_year_month_day, std::regex(R"((\d\d)([-/])(\d\d)\2(\d\d)(?!\d))"), {1, 3, 4}}};
  return forms;
}

/// Parses what follows a date: nothing, or a time with an optional zone. `seconds` counts from midnight UTC.
std::optional<DateTime> parse_time_suffix(const std::string& text) {
  static const std::regex form(
      R"((?:T|,? *|:)(?:(\d\d?:[\d:.,]+(?:[^-+\w]*[AP]M)?)|(\d\d)([0-5]\d)?([0-5]\d)?) ?(.*))",
      std::regex::icase);
  if (text.empty()) return DateTime{};
  std::smatch parts;
  if (!std::regex_match(text, parts, form)) return {};
  const auto time = parts[1].matched ? parse_time_of_day(parts[1])
                                     : 3600 * parse_submatch(parts[2]) + 60 * parse_submatch(parts[3]) +
                                           parse_submatch(parts[4]);
  const bool has_zone = parts[5].length() > 0;
  const auto offset = has_zone ? parse_zone_name(parts[5]) : 0;
  if (!time || *time > seconds_per_day || !offset) return {};
  return DateTime{.seconds = *time - *offset, .has_time = true, .has_zone = has_zone};
}

}  // namespace

std::optional<double> parse_time_of_day(const std::string& text) {
  static const std::regex form(R"((\d{1,4}):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?)"
                               "(?:(?: |\xC2\xA0|\xE2\x80\xAF)?([AP])M)?",
                               std::regex::icase);
  std::smatch parts;
  if (text.size() > max_date_length || !std::regex_match(text, parts, form)) return {};
  double hour = parse_submatch(parts[1]);
  if (parts[5].matched) {
    if (hour > 12) return {};
    hour = std::fmod(hour, 12) + (to_lower_case(parts.str(5)) == "p" ? 12 : 0);
  }
  const double fraction = parse_number("0." + parts.str(4)).value_or(0);
  return 3600 * hour + 60 * parse_submatch(parts[2]) + parse_submatch(parts[3]) + fraction;
}

std::optional<double> parse_utc_offset(const std::string& text) {
  static const std::regex form(R"(Z|UTC|GMT|(?:UTC|GMT)?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?)",
                               std::regex::icase);
  std::smatch parts;
  if (text.size() > max_date_length || !std::regex_match(text, parts, form)) return {};
  return (parts[1] == "-" ? -1 : 1) * (3600 * parse_submatch(parts[2]) + 60 * parse_submatch(parts[3]));
}

std::optional<double> parse_zone_name(const std::string& name) {
  static const std::map<std::string, double> hours{{"ast", -4},  {"adt", -3}, {"est", -5},  {"edt", -4},
                                                   {"cst", -6},  {"cdt", -5}, {"mst", -7},  {"mdt", -6},
                                                   {"pst", -8},  {"pdt", -7}, {"akst", -9}, {"akdt", -8},
                                                   {"hst", -10}, {"cet", 1},  {"cest", 2}};
  const auto entry = hours.find(to_lower_case(name));
  return entry == hours.end() ? parse_utc_offset(name) : 3600 * entry->second;
}

// GDAL's date parser is not used, because it ignores "PM" and "UTC-7" and accepts 30 February.
std::optional<DateTime> parse_date_time(const std::string& text, DateOrder order) {
  if (text.size() > max_date_length) return {};
  for (const DateForm& form : get_date_forms()) {
    std::smatch parts;
    if (form.order != order ||
        !std::regex_search(text, parts, form.pattern, std::regex_constants::match_continuous)) {
      continue;
    }
    const auto [year_group, month_group, day_group] = form.groups;
    int year = std::stoi(parts[year_group]);
    if (parts[year_group].length() == 2) year += year < 69 ? 2000 : 1900;  // The pivot of POSIX strptime.
    const auto date = std::chrono::year(year) / parse_month(parts[month_group]) / std::stoi(parts[day_group]);
    auto result = parse_time_suffix(parts.suffix());
    if (!date.ok() || !result) return {};
    result->seconds += std::chrono::duration<double>(std::chrono::sys_days(date).time_since_epoch()).count();
    return result;
  }
  return {};
}

bool is_date(const std::string& text) {
  using enum DateOrder;
  return std::ranges::any_of(std::array{year_month_day, day_month_year, month_day_year, short_year_month_day},
                             [&](DateOrder order) { return parse_date_time(text, order).has_value(); });
}

std::string format_date_time(double seconds) {
  const double rounded = std::round(seconds * 1e3) / 1e3;
  std::tm parts{};
  CPLUnixTimeToYMDHMS(static_cast<GIntBig>(std::floor(rounded)), &parts);
  const auto milliseconds = std::lround((rounded - std::floor(rounded)) * 1e3);
  return std::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", parts.tm_year + 1900, parts.tm_mon + 1,
                     parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                     milliseconds > 0 ? std::format(".{:03}", milliseconds) : "");
}

}  // namespace thalweg
