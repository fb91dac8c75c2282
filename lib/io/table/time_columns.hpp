#pragma once

#include <set>
#include <string>
#include <vector>

#include "io/table/table.hpp"

namespace thalweg {

/// The origin of a table's times: the start of the run, midnight or 1970.
enum class TimeOrigin { run_start, midnight, epoch };

struct TimeColumns {
  TimeOrigin origin = TimeOrigin::run_start;
  std::vector<double> seconds;    ///< Since `origin`, for each row.
  std::set<std::size_t> indices;  ///< The columns that hold times, parts of times or row numbers.
  bool assumes_seconds = false;   ///< The times are plain numbers, and the table states no unit for them.
  bool is_sortable = false;  ///< The times are whole dates or have zones, so no clock change reorders them.
};

/// Reads the time of each row from one column or several, such as year, month, day and hour. `table` must
/// have rows. Throws an Error, which names `path`, for times that are invalid or ambiguous.
TimeColumns read_time_columns(const Table& table, const std::string& path);

}  // namespace thalweg
