#pragma once

// Selects the column of a table that holds a quantity, and converts its values to the quantity's base unit.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/table/table.hpp"
#include "io/table/units.hpp"

namespace thalweg {

struct QuantityColumn {
  std::size_t index = 0;
  /// The column's name, without the label of the point that it was selected for.
  std::string header;
};

/// Returns the factor from the unit that `column.header` states to the base unit, or nothing if it states no
/// unit. Throws an Error, which names `path`, if it has words that may be an unsupported unit or multiplier.
std::optional<double> get_header_unit_factor(const Table& table, const QuantityColumn& column,
                                             Quantity quantity, const std::string& path);

/// Returns the index of the column that gives the unit of `column` for each row, if there is one.
std::optional<std::size_t> find_unit_column(const Table& table, std::size_t column, Quantity quantity);

/// Returns one value for each row, converted by the unit of the header or of a unit column. Throws an Error,
/// which names `path`, for a value that is missing or negative and for a unit that does not convert.
std::vector<double> read_quantity_column(const Table& table, const QuantityColumn& column, Quantity quantity,
                                         const std::string& path);

/// Returns the one of `columns` whose header best describes `quantity`, or nothing if none does. Throws an
/// Error, which names `path`, if several are equally good.
std::optional<QuantityColumn> find_quantity_column(std::span<const QuantityColumn> columns, Quantity quantity,
                                                   const std::string& path);

}  // namespace thalweg
