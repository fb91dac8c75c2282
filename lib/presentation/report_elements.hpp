#pragma once

// The HTML elements of report.html, and its notation of quantities. Arguments are markup unless a comment
// says that they are escaped.

#include <string>
#include <vector>

namespace thalweg {

/// Returns an empty string if `content` is empty.
std::string format_figure(const std::string& title, const std::string& content, const std::string& caption,
                          const std::string& css_class = "");

/// Returns a heading, an introduction and a grid of `figures`, or an empty string if there is no figure.
std::string format_section(const std::string& title, const std::string& figures,
                           const std::string& introduction = "");

/// Returns an entry of a description list, or an empty string if `text` is empty. Both arguments are escaped.
std::string format_entry(const std::string& term, const std::string& text);

struct TableColumn {
  std::string title;
  std::string unit;
  bool is_text = false;  ///< Text is aligned to the left, and numbers to the right.
};

/// Each row has a cell for each column, which is escaped. A column whose cells are all empty is omitted.
std::string format_table(const std::vector<TableColumn>& columns,
                         const std::vector<std::vector<std::string>>& rows);

// These return an empty string for NaN.

/// Returns three significant digits, followed by `unit`.
std::string format_quantity(double value, const std::string& unit = "");
/// Returns `decimal_count` decimals, so that the numbers in a column or on an axis align.
std::string format_decimals(double value, int decimal_count);
std::string format_length(double metres);
std::string format_ground_area(double square_metres);
std::string format_duration(double seconds);

struct TimeUnit {
  const char* symbol;
  double seconds;
};

/// Returns the largest of seconds, minutes, hours and days of which `duration_seconds` holds at least three.
TimeUnit choose_time_unit(double duration_seconds);

/// Returns "the first 50 of 1,200", with `selection` for "first".
std::string describe_subset(const std::string& selection, double count, double total_count);

}  // namespace thalweg
