#pragma once

// Decides which columns of text hold numbers, and which decimal mark those numbers use.

#include <string>
#include <vector>

#include "io/table/table.hpp"

namespace thalweg {

/// Whether `text` is a number with a decimal point or a decimal comma, and optional thousands separators.
bool is_number_text(const std::string& text);
/// Whether `text` is empty or a marker of a missing value, such as "NA".
bool is_missing_text(const std::string& text);

/// Sets `table.decimal_mark`, and converts each text column whose values are all numbers. Codes such as 007,
/// 1.10 and 12E3, and numbers that have two readings, stay text.
void convert_number_columns(Table& table);

/// Returns the number in each row of `column`, whatever the column's type. Throws an Error, which names
/// `path` and the row, for a value that is missing, is not a number or has two readings.
std::vector<double> read_number_column(const Table& table, std::size_t column, const std::string& path);

}  // namespace thalweg
