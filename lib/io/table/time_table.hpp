#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/table/quantity_column.hpp"
#include "io/table/table.hpp"
#include "io/table/time_columns.hpp"

namespace thalweg {

/// A time series: a table with times and one or more columns of values. Every fault in it is an Error that
/// names the file, and the row or column.
class TimeTable {
 public:
  explicit TimeTable(std::string path);

  [[nodiscard]] TimeOrigin get_origin() const { return times_.origin; }
  /// Returns seconds since the origin, which never decrease.
  [[nodiscard]] const std::vector<double>& get_times() const { return times_.seconds; }
  /// Whether the times are plain numbers for which the table states no unit.
  [[nodiscard]] bool assumes_seconds() const { return times_.assumes_seconds; }
  /// Returns the value of a column such as site_no, which names the station of every row, or "".
  [[nodiscard]] std::string get_station() const;

  /// Returns the column whose header has a name or a unit of `quantity`.
  [[nodiscard]] std::optional<QuantityColumn> find_column(Quantity quantity) const;
  /// Returns the column of `quantity` whose header is `label` with at most a name and a unit of `quantity`.
  [[nodiscard]] std::optional<QuantityColumn> find_labelled_column(const std::string& label,
                                                                   Quantity quantity) const;
  /// Returns find_column(), or else the column "value" or the only numeric one other than `excluded_index`.
  [[nodiscard]] QuantityColumn select_column(Quantity quantity,
                                             std::optional<std::size_t> excluded_index = {}) const;
  /// Returns one value for each time, in the base unit of `quantity`.
  [[nodiscard]] std::vector<double> read_values(const QuantityColumn& column, Quantity quantity) const;

 private:
  void check_single_series() const;
  void sort_times();

  std::string path_;
  Table table_;
  TimeColumns times_;
  std::vector<std::size_t> row_indices_;  ///< The table's row for each time.
  std::vector<QuantityColumn> value_columns_;
};

}  // namespace thalweg
