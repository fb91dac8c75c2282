#pragma once

// Optional attributes of features, whose names vary between users and may end in a unit.

#include <optional>
#include <string>
#include <string_view>

#include "io/table/table.hpp"

namespace thalweg {

struct MeasureField {
  std::size_t index = 0;
  /// Metres in the unit that the field's name states, if it states one.
  std::optional<double> unit_metres;
};

/// Returns the first field whose name is a match of the regular expression `pattern` and an optional unit of
/// length. Names are compared in lower case, without spaces and punctuation, so "diam(eter)?" finds
/// "Diameter (mm)" and "DIAM_IN". Throws an Error, which names `path`, if such a name has brackets that hold
/// no unit of length, and `is_length` is set.
std::optional<MeasureField> find_measure_field(const Table& table, std::string_view pattern, bool is_length,
                                               const std::string& path);

struct Measure {
  double number = 0;
  /// From the value, as in "600 mm", or from the field's name, or from a field of units.
  std::optional<double> unit_metres;
};

/// Returns nothing for an empty value. Throws an Error, which starts with `subject`, if it is not a number.
std::optional<Measure> read_measure(const Table& table, std::size_t row, const MeasureField& field,
                                    const std::string& subject);

}  // namespace thalweg
