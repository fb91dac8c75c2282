#include "io/table/time_columns.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <ranges>
#include <regex>

#include "io/table/calendar.hpp"
#include "io/table/column_header.hpp"
#include "io/table/number_column.hpp"
#include "io/table/quantity_column.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

using ColumnIndex = std::optional<std::size_t>;
/// The columns day, hour, minute and second of a table, each with the seconds in its unit.
using DurationColumns = std::vector<std::pair<std::size_t, double>>;

constexpr const char* time_form_remedy = "write all times in one form, such as 90, 14:30 or 2024-06-01 14:30";

class TimeColumnReader {
 public:
  TimeColumnReader(const Table& table, const std::string& path) : table_(table), path_(path) {}

  TimeColumns read_times() && {
    result_.seconds.resize(table_.rows.size());
    exclude_index_columns();
    const ColumnIndex date = find_date_column();
    const ColumnIndex clock = find_clock_column();
    const ColumnIndex elapsed = find_elapsed_column(date);
    if (elapsed && get_header_unit_factor(table_, get_column(*elapsed), Quantity::time, path_)) {
      read_elapsed_times(*elapsed);
    } else if (date ? read_dates(*date) : read_split_dates()) {
      result_.origin = TimeOrigin::epoch;
      if (!has_time_of_day_) add_times_of_day(clock, elapsed);
      apply_zones(clock ? clock : date);
    } else if (clock) {
      result_.origin = TimeOrigin::midnight;
      add_clock_times(*clock);
      add_day_numbers();
    } else if (elapsed || !read_split_durations()) {
      const ColumnIndex named = elapsed ? elapsed : find_number_field({"min"});
      read_elapsed_times(named ? *named : find_column([](std::size_t) { return true; }).value_or(0));
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::string get_text(std::size_t row, std::size_t column) const {
    return table_.rows[row][column].to_string();
  }
  [[nodiscard]] QuantityColumn get_column(std::size_t column) const {
    return {column, table_.fields[column].name};
  }

  /// Returns the first column that is not yet used and satisfies `predicate`.
  [[nodiscard]] ColumnIndex find_column(const auto& predicate) const {
    for (std::size_t column = 0; column < table_.fields.size(); ++column) {
      if (!result_.indices.contains(column) && predicate(column)) return column;
    }
    return {};
  }

  [[nodiscard]] ColumnIndex find_number_field(std::initializer_list<std::string_view> names) const {
    const ColumnIndex column = find_field(table_.fields, names);
    return column && !result_.indices.contains(*column) && is_number_text(get_text(0, *column))
               ? column
               : std::nullopt;
  }

  /// Excludes the row numbers that pandas, R, QGIS and HEC-DSSVue write.
  void exclude_index_columns() {
    static const std::regex name(
        R"(column_1|unnamed: 0|\.\.\.1|field_1|index|idx|id|fid|objectid|row|no\.?|nr\.?|#|ordinate)");
    const bool has_header = table_.fields.back().name != std::format("column_{}", table_.fields.size());
    for (std::size_t column = 0;
         has_header && table_.fields.size() - result_.indices.size() > 2 && column < 2; ++column) {
      const std::string header = to_lower_case(table_.fields[column].name).substr(0, 20);
      const std::string first = get_text(0, column);
      if (!std::regex_match(header, name) || !parse_number(first) || is_date(first)) continue;
      // An unnamed index that does not count rows may be the time.
      const bool counts_rows =
          std::ranges::all_of(std::views::iota(0UZ, table_.rows.size()), [&](std::size_t row) {
            return table_.rows[row][column].get_number() ==
                   parse_number(first).value_or(0) + static_cast<double>(row);
          });
      if (counts_rows || header != "column_1") result_.indices.insert(column);
    }
  }

  /// Digits alone, such as 20240601, are a date only under a header that suggests one.
  [[nodiscard]] ColumnIndex find_date_column() const {
    static const std::regex date_header(".*(date|datum|fecha|stamp|yyyy).*|time|t|zeit|day");
    const auto has_date = [&](std::size_t column) {
      const std::string text = get_text(0, column);
      return is_date(text) &&
             (!is_number_text(text) ||
              std::regex_match(to_lower_case(table_.fields[column].name).substr(0, 60), date_header));
    };
    for (const char* name : {"datetime", "date_time", "timestamp", "time", "date"}) {
      if (const auto column = find_field(table_.fields, {name}); column && has_date(*column)) return column;
    }
    return find_column(has_date);
  }

  [[nodiscard]] ColumnIndex find_clock_column() const {
    const auto has_clock_time = [&](std::size_t column) {
      return parse_time_of_day(get_text(0, column)).has_value();
    };
    const ColumnIndex named = find_field(table_.fields, {"time"});
    return named && has_clock_time(*named) ? named : find_column(has_clock_time);
  }

  /// Returns the numeric column whose header starts with a word such as "time".
  [[nodiscard]] ColumnIndex find_elapsed_column(ColumnIndex date) const {
    const auto is_candidate = [&](std::size_t column) {
      return column != date && is_number_text(get_text(0, column));
    };
    if (const auto column = find_field(table_.fields, {"time", "elapsed"}); column && is_candidate(*column)) {
      return to_lower_case(table_.fields[*column].name).contains("hhmm") ? std::nullopt : column;
    }
    return find_column([&](std::size_t column) {
      if (!is_candidate(column)) return false;
      const ColumnHeader header = parse_column_header(table_.fields[column].name, Quantity::time);
      return header.names_quantity && !header.has_unknown_words && (header.unit_factor || !date);
    });
  }

  /// Reads a column of dates in the one order of day, month and year that fits all its rows.
  bool read_dates(std::size_t column) {
    using enum DateOrder;
    static const std::regex day_first("dd.mm.yy");
    static const std::regex month_first("mm.dd.yy");
    const std::string header = to_lower_case(table_.fields[column].name).substr(0, 60);
    std::vector orders{year_month_day, day_month_year, month_day_year, short_year_month_day};
    if (std::regex_search(header, day_first)) orders = {year_month_day, day_month_year};
    if (std::regex_search(header, month_first)) orders = {year_month_day, month_day_year};
    std::vector<DateTime> dates;
    std::size_t max_parsed_count = 0;
    for (const DateOrder order : orders) {
      std::vector<DateTime> candidate;
      while (candidate.size() < table_.rows.size()) {
        const auto date = parse_date_time(get_text(candidate.size(), column), order);
        if (!date) break;
        candidate.push_back(*date);
      }
      max_parsed_count = std::max(max_parsed_count, candidate.size());
      if (candidate.size() < table_.rows.size()) continue;
      const auto difference =
          std::ranges::mismatch(dates, candidate, {}, &DateTime::seconds, &DateTime::seconds).in1;
      if (difference != dates.end()) {
        throw Error(describe_cell(table_, difference - dates.begin(), column, path_) +
                        ", in which the order of day, month and year is ambiguous",
                    "write dates as in 2024-06-01, or head the column \"date (dd/mm/yyyy)\" or \"date "
                    "(mm/dd/yyyy)\"");
      }
      dates = std::move(candidate);
    }
    if (dates.empty()) throw Error(describe_cell(table_, max_parsed_count, column, path_), time_form_remedy);
    std::ranges::transform(dates, result_.seconds.begin(), &DateTime::seconds);
    has_zones_ = std::ranges::all_of(dates, &DateTime::has_zone);
    has_time_of_day_ = std::ranges::any_of(result_.seconds,
                                           [](double time) { return std::fmod(time, seconds_per_day) != 0; });
    result_.is_sortable = has_zones_ || !has_time_of_day_;
    result_.indices.insert(column);
    return true;
  }

  /// Reads dates from the columns year, month and day. Returns false if the table lacks one of them.
  bool read_split_dates() {
    const ColumnIndex year = find_number_field({"year", "yr", "yyyy", "yy", "jahr"});
    const ColumnIndex month = find_field(table_.fields, {"month", "mon", "mo", "monat", "mm"});
    const ColumnIndex day = find_number_field({"day", "dy", "dd", "tag"});
    if (!year || !month || !day) return false;
    for (std::size_t row = 0; row < table_.rows.size(); ++row) {
      const std::string text =
          std::format("{}-{}-{}", get_text(row, *year), get_text(row, *month), get_text(row, *day));
      const auto date = parse_date_time(text);
      if (!date) {
        throw Error(std::format("data row {} of {} has the invalid date {:.60}", row + 1, path_, text),
                    "give a year of four digits, a month and a day");
      }
      result_.seconds[row] = date->seconds;
    }
    result_.indices.insert({*year, *month, *day});
    return true;
  }

  /// Adds to dates a column such as 14:30 or 1430, or else columns of hours, minutes and seconds.
  void add_times_of_day(ColumnIndex clock, ColumnIndex elapsed) {
    const DurationColumns parts = find_duration_columns();
    if (!clock && parts.empty()) clock = elapsed ? elapsed : find_number_field({"time", "hhmm", "hrmn"});
    if (clock) {
      add_clock_times(*clock);
    } else {
      add_duration_columns(parts, true);
    }
    result_.is_sortable = result_.is_sortable && !clock && parts.empty();
  }

  void add_clock_times(std::size_t column) {
    static const std::regex minutes_first(R"((^|[ _(\[])(mm?|mins?|minutes):s)");
    const std::string header = to_lower_case(table_.fields[column].name).substr(0, 60);
    const bool is_hhmm = header.contains("hhmm");
    const bool starts_with_minutes = std::regex_search(header, minutes_first) ||
                                     parse_column_header(header, Quantity::time).unit_factor == 60;
    for (std::size_t row = 0; row < table_.rows.size(); ++row) {
      std::string text = get_text(row, column);
      if (const auto number = parse_number(text);
          number && *number <= 2400 && (is_hhmm || text.size() == 4)) {
        text = std::format("{:0>4}", text).insert(2, ":");
      }
      const auto time = parse_time_of_day(text);
      if (!time) throw Error(describe_cell(table_, row, column, path_), time_form_remedy);
      result_.seconds[row] += starts_with_minutes && std::ranges::count(text, ':') == 1 ? *time / 60 : *time;
    }
    result_.indices.insert(column);
  }

  void add_day_numbers() {
    const ColumnIndex column = find_number_field({"day", "days", "doy"});
    if (!column) return;
    const auto days = read_number_column(table_, *column, path_);
    for (std::size_t row = 0; row < days.size(); ++row)
      result_.seconds[row] += (days[row] - days.front()) * seconds_per_day;
    result_.indices.insert(*column);
  }

  [[nodiscard]] DurationColumns find_duration_columns() const {
    DurationColumns columns;
    const auto add = [&](ColumnIndex column, double seconds) {
      if (column) columns.emplace_back(*column, seconds);
    };
    // Alone, "h" may be a water level and "min" a minimum.
    const bool has_short_names = find_number_field({"h"}) && find_number_field({"min"});
    const ColumnIndex hour =
        find_number_field({"hour", "hr", "hh", "hours", "stunde", has_short_names ? "h" : "hrs"});
    ColumnIndex minute = find_number_field({"minute", "minutes"});
    if (!minute && hour) minute = find_number_field({"min", "mn", "mi"});
    // NOAA's buoy files head the month "MM" and the minute "mm".
    if (!minute && hour && result_.origin == TimeOrigin::epoch) {
      minute = find_column(
          [&](std::size_t column) { return column == *hour + 1 && table_.fields[column].name == "mm"; });
    }
    if (result_.origin != TimeOrigin::epoch) add(find_number_field({"day", "days"}), seconds_per_day);
    add(hour, 3600);
    add(minute, 60);
    add(find_number_field({"second", "sec", "seconds", "ss"}), 1);
    return columns;
  }

  /// Each column must stay within the next larger unit, which for the first is a day if `follows_date`.
  void add_duration_columns(const DurationColumns& columns, bool follows_date) {
    double max_seconds = follows_date ? seconds_per_day : INFINITY;
    for (const auto& [column, unit_seconds] : columns) {
      const auto values = read_number_column(table_, column, path_);
      for (std::size_t row = 0; row < values.size(); ++row) {
        const bool has_stray_fraction =
            column != columns.back().first && values[row] != std::floor(values[row]);
        if (values[row] < 0 || values[row] * unit_seconds > max_seconds || has_stray_fraction) {
          throw Error(describe_cell(table_, row, column, path_) + ", which is not a valid part of a time",
                      time_form_remedy);
        }
        result_.seconds[row] += values[row] * unit_seconds;
      }
      max_seconds = unit_seconds;
      result_.indices.insert(column);
    }
  }

  /// Reads times without dates from columns such as hour and minute. Returns false if there are none.
  bool read_split_durations() {
    const DurationColumns columns = find_duration_columns();
    if (columns.empty()) return false;
    const auto [finest_column, finest_unit_seconds] = columns.back();
    const auto finest = read_number_column(table_, finest_column, path_);
    // The columns may give the same time in several units, as 0.5 hours and 30 minutes do.
    const bool are_equivalent = std::ranges::all_of(columns, [&](const auto& entry) {
      return std::ranges::equal(
          read_number_column(table_, entry.first, path_), finest, [&](double value, double reference) {
            return std::abs(value - reference * finest_unit_seconds / entry.second) < 0.0051 &&
                   (value > 0) == (reference > 0);
          });
    });
    if (are_equivalent) {
      read_elapsed_times(finest_column);
      result_.indices.insert_range(columns | std::views::keys);
      return true;
    }
    add_duration_columns(columns, false);
    if (columns.front().second == 3600) result_.origin = TimeOrigin::midnight;
    if (columns.front().second == seconds_per_day) {
      const double first_midnight = seconds_per_day * std::floor(result_.seconds.front() / seconds_per_day);
      for (double& time : result_.seconds) time -= first_midnight;
      result_.origin = TimeOrigin::midnight;
    }
    return true;
  }

  void read_elapsed_times(std::size_t column) {
    if (!is_number_text(get_text(0, column)))
      throw Error(describe_cell(table_, 0, column, path_), time_form_remedy);
    result_.assumes_seconds = !get_header_unit_factor(table_, get_column(column), Quantity::time, path_) &&
                              !find_unit_column(table_, column, Quantity::time);
    result_.seconds = read_quantity_column(table_, get_column(column), Quantity::time, path_);
    // Spreadsheets store dates as days since 1900. This range is the years 1927 to 2119.
    const double first = result_.seconds.front();
    if (result_.assumes_seconds && first > 10'000 && first < 80'000 &&
        result_.seconds.back() - first < static_cast<double>(result_.seconds.size())) {
      throw Error(describe_cell(table_, 0, column, path_) + ", which may be a spreadsheet's serial date",
                  "format the column as dates, or head it \"time (s)\"");
    }
    result_.indices.insert(column);
  }

  /// Converts local times to UTC by a column of zones, or by a zone in brackets in the header of
  /// `time_column`.
  void apply_zones(ColumnIndex time_column) {
    if (has_zones_) return;
    if (const auto column =
            find_field(table_.fields, {"tz_cd", "tz", "timezone", "time_zone", "time zone"})) {
      // A constant zone that is unknown, such as "Europe/Oslo", leaves the times as they are.
      const bool is_constant = std::ranges::all_of(
          table_.rows, [&](const Row& row) { return row[*column].to_string() == get_text(0, *column); });
      for (std::size_t row = 0; row < table_.rows.size(); ++row) {
        const auto offset = parse_zone_name(get_text(row, *column));
        if (!offset && !is_constant)
          throw Error(describe_cell(table_, row, *column, path_), "write zones as in +02:00");
        result_.seconds[row] -= offset.value_or(0);
      }
      result_.indices.insert(*column);
    } else if (time_column) {
      const std::string& header = table_.fields[*time_column].name;
      const std::size_t start = header.find_first_of("([") + 1;
      const auto offset = parse_utc_offset(header.substr(start, header.find_first_of(")]") - start));
      for (double& time : result_.seconds) time -= offset.value_or(0);
    }
  }

  const Table& table_;
  const std::string& path_;
  TimeColumns result_;
  bool has_time_of_day_ = false;
  bool has_zones_ = false;
};

}  // namespace

TimeColumns read_time_columns(const Table& table, const std::string& path) {
  return TimeColumnReader(table, path).read_times();
}

}  // namespace thalweg
