#pragma once

#include <optional>
#include <string>

#include "io/table/units.hpp"

namespace thalweg {

/// What a column's header says about one quantity.
struct ColumnHeader {
  /// Converts the column to the quantity's base unit. Empty if the header states no such unit.
  std::optional<double> unit_factor;
  /// The header has a name of the quantity, such as "flow".
  bool names_quantity = false;
  /// The header has a name of something else, such as "level" or "quality".
  bool names_other_quantity = false;
  /// The header has words outside the vocabulary, such as the name of a station.
  bool has_unknown_words = false;
  /// The header has words that may be a unit or a multiplier, and that `unit_factor` does not include.
  bool has_unmatched_unit = false;
  /// The header describes depths of rain, and not rates.
  bool is_rain_depth = false;
};

/// Parses headers such as "Flow (1000 cfs)", "rain_mm_h" and the USGS's "12345_00060".
ColumnHeader parse_column_header(const std::string& header, Quantity quantity);

/// Returns `header` without `label`, or nothing unless it contains `label` as whole words, in any case.
std::optional<std::string> remove_label(const std::string& header, const std::string& label);

}  // namespace thalweg
