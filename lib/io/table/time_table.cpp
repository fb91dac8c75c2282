#include "io/table/time_table.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <numeric>
#include <utility>

#include "io/table/column_header.hpp"
#include "io/table/number_column.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

std::optional<std::size_t> find_station_field(const Table& table) {
  return find_field(table.fields,
                    {"site_no", "monitoring_location_id", "station", "station_id", "site", "name", "gauge"});
}

}  // namespace

TimeTable::TimeTable(std::string path) : path_(std::move(path)), table_(read_table(path_)) {
  if (table_.rows.empty() || table_.fields.size() < 2) {
    throw Error(path_ + " is not a time series",
                "give it a column of times and one of values, such as \"time (s),value\"");
  }
  times_ = read_time_columns(table_, path_);
  check_single_series();
  sort_times();
  for (std::size_t column = 0; column < table_.fields.size(); ++column) {
    if (!times_.indices.contains(column)) value_columns_.push_back({column, table_.fields[column].name});
  }
}

void TimeTable::check_single_series() const {
  for (const auto column :
       {find_station_field(table_),
        find_field(table_.fields, {"parameter_code", "parameter_cd", "parm_cd", "parameter", "variable"}),
        find_field(table_.fields, {"statistic_id"})}) {
    // A column with a name such as "gauge" may hold the values themselves.
    if (!column || table_.fields.size() - times_.indices.size() < 2) continue;
    const auto change = std::ranges::adjacent_find(table_.rows, std::not_equal_to{},
                                                   [&](const Row& row) { return row[*column].to_string(); });
    if (change == table_.rows.end()) continue;
    throw Error(describe_cell(table_, change - table_.rows.begin() + 1, *column, path_) +
                    ", which starts a second time series",
                "keep the rows of one series, or give each series its own column");
  }
}

void TimeTable::sort_times() {
  std::vector<double>& seconds = times_.seconds;
  row_indices_.resize(seconds.size());
  std::ranges::iota(row_indices_, 0);
  // Web services list the newest row first, or use no order.
  const bool is_descending = std::ranges::adjacent_find(seconds, std::less_equal{}) == seconds.end();
  if (times_.origin == TimeOrigin::epoch && (times_.is_sortable || is_descending)) {
    std::ranges::stable_sort(row_indices_, {}, [&](std::size_t row) { return seconds[row]; });
    std::ranges::sort(seconds);
  }
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    // Two rows at one time are a step in the value. A third means that part of the time was not read.
    if (std::isfinite(seconds[i]) && (i < 1 || seconds[i] >= seconds[i - 1]) &&
        (i < 2 || seconds[i] != seconds[i - 2]))
      continue;
    throw Error(std::format("the time in data row {} of {} is not later than the one before it",
                            row_indices_[i] + 1, path_),
                "times must increase from row to row, with dates if they pass midnight and zones if the "
                "clocks change");
  }
  if (seconds.size() > 1 && seconds.front() == seconds.back()) {
    throw Error("all rows of " + path_ + " have the same time",
                "give each row its date and time in one column");
  }
}

std::string TimeTable::get_station() const {
  const auto column = find_station_field(table_);
  return column && value_columns_.size() > 1 ? table_.rows.front()[*column].to_string() : "";
}

std::optional<QuantityColumn> TimeTable::find_column(Quantity quantity) const {
  return find_quantity_column(value_columns_, quantity, path_);
}

std::optional<QuantityColumn> TimeTable::find_labelled_column(const std::string& label,
                                                              Quantity quantity) const {
  std::vector<QuantityColumn> matches;
  for (const auto& [index, header] : value_columns_) {
    const auto remainder = remove_label(header, label);
    if (remainder && !parse_column_header(*remainder, quantity).has_unknown_words)
      matches.push_back({index, *remainder});
  }
  if (matches.size() == 1) return matches.front();
  return find_quantity_column(matches, quantity, path_);
}

QuantityColumn TimeTable::select_column(Quantity quantity, std::optional<std::size_t> excluded_index) const {
  std::vector<QuantityColumn> candidates = value_columns_;
  std::erase_if(candidates, [&](const QuantityColumn& column) { return column.index == excluded_index; });
  if (const auto column = find_quantity_column(candidates, quantity, path_)) return *column;
  if (const auto index = find_field(table_.fields, {"value", "rate"}))
    return {*index, table_.fields[*index].name};
  if (candidates.size() > 1) {
    std::erase_if(candidates, [&](const QuantityColumn& column) {
      return column.index == find_station_field(table_) ||
             std::ranges::none_of(
                 table_.rows, [&](const Row& row) { return is_number_text(row[column.index].to_string()); });
    });
  }
  const char* name = quantity == Quantity::rain     ? "rain (mm/h)"
                     : quantity == Quantity::speed  ? "speed (m/s)"
                     : quantity == Quantity::length ? "level (m)"
                                                    : "discharge (m3/s)";
  const std::string remedy = std::format("give the column of values a header such as \"{}\"", name);
  if (candidates.size() != 1)
    throw Error(std::format("cannot tell which column of {} to use", path_), remedy);
  const ColumnHeader header = parse_column_header(candidates.front().header, quantity);
  if (header.names_other_quantity && !header.is_rain_depth) {
    throw Error(
        std::format("the column \"{}\" of {} names another quantity", candidates.front().header, path_),
        remedy);
  }
  return candidates.front();
}

std::vector<double> TimeTable::read_values(const QuantityColumn& column, Quantity quantity) const {
  const auto values_by_row = read_quantity_column(table_, column, quantity, path_);
  std::vector<double> values(row_indices_.size());
  std::ranges::transform(row_indices_, values.begin(), [&](std::size_t row) { return values_by_row[row]; });
  return values;
}

}  // namespace thalweg
