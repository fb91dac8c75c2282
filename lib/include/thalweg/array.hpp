// Rasters in memory, as a job's inputs and as its results.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "thalweg/catalogue.hpp"
#include "thalweg/error.hpp"

namespace thalweg {

/// The type of an array's cells, in the machine's byte order.
enum class DataType { int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64 };

template <class T>
constexpr DataType get_data_type() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "cells are integers, float or double");
  using enum DataType;
  constexpr bool is_signed = std::is_signed_v<T>;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? float32 : float64;
  if (sizeof(T) == 1) return is_signed ? int8 : uint8;
  if (sizeof(T) == 2) return is_signed ? int16 : uint16;
  if (sizeof(T) == 4) return is_signed ? int32 : uint32;
  return is_signed ? int64 : uint64;
}

/// GDAL's affine transform `t`. The outer corner of a cell is at x = t[0] + column * t[1] + row * t[2] and
/// y = t[3] + column * t[4] + row * t[5], where x is the easting or the longitude.
using GeoTransform = std::array<double, 6>;

/// A two-dimensional array in the caller's memory, which Thalweg never writes to.
///
/// The cells must stay valid and unchanged until every Job and Settings that was given the view, and every
/// copy of those Settings, is destroyed. Results do not refer to them.
struct ArrayView {
  const void* data = nullptr;  ///< The cell in row 0 and column 0, whatever the signs of the strides.
  DataType type = DataType::float32;
  std::int64_t row_count = 0;
  std::int64_t column_count = 0;
  /// The bytes from one row to the next and from one column to the next, in NumPy's order. They may be
  /// negative or 0. Without them the array is contiguous and row-major.
  std::optional<std::array<std::int64_t, 2>> strides{};
  std::optional<double> nodata{};  ///< NaN is always nodata.
  /// If set, it is retained for as long as the cells are needed.
  std::shared_ptr<const void> owner{};
};

/// Returns a view of row-major `cells`. Throws an Error unless there are `row_count` x `column_count` of
/// them.
template <std::ranges::contiguous_range Range>
requires std::ranges::borrowed_range<Range> ArrayView create_array_view(Range&& cells, std::int64_t row_count,
                                                                        std::int64_t column_count) {
  const auto cell_count = static_cast<std::int64_t>(std::ranges::size(cells));
  if (row_count < 1 || cell_count % row_count != 0 || cell_count / row_count != column_count) {
    throw Error("an array of " + std::to_string(cell_count) + " cells cannot have " +
                std::to_string(row_count) + " rows and " + std::to_string(column_count) + " columns");
  }
  return {.data = std::ranges::data(std::forward<Range>(cells)),
          .type = get_data_type<std::ranges::range_value_t<Range>>(),
          .row_count = row_count,
          .column_count = column_count};
}

/// A DEM or the value of a raster option. A DEM needs either `cell_size` or `geotransform`. An option's array
/// with neither is on the DEM's grid, and is otherwise resampled like a file.
struct InputArray {
  ArrayView cells;
  /// The width and height of a cell in metres, for an array with no CRS. Row 0 is the northern one, and the
  /// origin is the south-west corner.
  std::optional<std::array<double, 2>> cell_size{};
  std::optional<GeoTransform> geotransform{};
  /// The CRS of `geotransform`: a code such as EPSG:32610, WKT or a PROJ string. It may be empty.
  std::string crs{};
  /// The unit of the values, as a file's band would state it. It may be empty.
  std::string unit{};
};

/// A raster product, with its rows in the DEM's order. Copies share the cells, which outlive the Job.
struct RasterArray {
  DataType type = DataType::float32;  ///< uint8, int32, float32 or float64.
  std::int64_t row_count = 0;
  std::int64_t column_count = 0;
  double nodata = 0;
  GeoTransform geotransform{};
  std::string crs;  ///< WKT2, or empty if the DEM has no CRS.
  std::vector<Band> bands;
  std::vector<std::shared_ptr<void>> band_cells;  ///< One contiguous row-major array for each of `bands`.

  /// Returns the cells of a band, which the caller may modify. Throws an Error if T does not match `type`, or
  /// if there is no such band. The first band has index 0.
  template <class T>
  [[nodiscard]] std::span<T> get_cells(std::size_t band_index = 0) const {
    if (get_data_type<T>() != type) throw Error("the requested cell type differs from the array's type");
    if (band_index >= band_cells.size())
      throw Error("the array has no band with index " + std::to_string(band_index));
    return {static_cast<T*>(band_cells[band_index].get()),
            static_cast<std::size_t>(row_count * column_count)};
  }
};

}  // namespace thalweg
