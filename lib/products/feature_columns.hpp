#pragma once

// The attributes of the features that a simulation reads, and the columns of a time series that they name.

#include <string>
#include <vector>

#include "io/raster/dem.hpp"
#include "io/table/measure_field.hpp"
#include "io/table/time_table.hpp"
#include "thalweg/catalogue.hpp"

namespace thalweg {

/// The attributes of one feature.
struct NamedRow {
  std::string name;  ///< For messages, such as `point 3 ("Weir") of gauges.csv`.
  Row attributes;
};

/// Returns the value of the feature's name or id, or "".
std::string get_feature_label(const Table& table, std::size_t row);

/// Names a row of the file `path` as in `culvert 3 ("Mill Lane") of culverts.gpkg`.
NamedRow name_feature(const Table& table, std::size_t row, const std::string& noun, const std::string& path);

/// A length without a unit is in metres. Throws an Error if that is ambiguous, since the DEM has another
/// unit.
double convert_to_metres(const Measure& length, const Dem& dem, const std::string& subject,
                         const std::string& field_name);

/// Returns the column of `table`, which `option` names, for each of `features`: one that is named for that
/// feature, or one for all that is named for none. `quantity` is a discharge or a length.
std::vector<QuantityColumn> select_feature_columns(const Option& option, const TimeTable& table,
                                                   Quantity quantity, const std::vector<Field>& fields,
                                                   const std::vector<NamedRow>& features);

}  // namespace thalweg
