#pragma once

// Turns the records of delimited text or of a spreadsheet into a table: finds the header and types the
// columns.

#include <string>
#include <vector>

#include "io/table/table.hpp"

namespace thalweg {

/// The number of leading records from which the delimiter and the header are inferred.
inline constexpr std::size_t sample_record_count = 200;

/// Returns the number of cells that are not null.
std::size_t count_filled_cells(const Row& record);

/// Whether a cell holds a number, a date or a time of day.
bool is_data_cell(const Value& cell);

/// `records` hold strings and nulls, and none is blank. `comment` is the last comment line above them, which
/// serves as the header if they have none. Titles, a row of units and repeated headers are removed.
Table build_table(std::vector<Row> records, const Row& comment, char delimiter, const std::string& path);

}  // namespace thalweg
