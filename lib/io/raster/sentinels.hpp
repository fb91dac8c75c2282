#pragma once

// Values that files use for nodata without declaring them.

#include <array>
#include <cstdint>
#include <functional>

#include "grid/terrain.hpp"

namespace thalweg {

/// Stored values, in descending order.
constexpr std::array<float, 8> known_sentinels{-9999,  -9999.9F, -32767,   -32768,
                                               -99999, -999999,  -9999999, -0x1p31F};

/// Bit i is set if known_sentinels[i] occurs.
using SentinelSet = unsigned;

/// A value this many stored units from every other value is not part of the same surface.
constexpr double min_sentinel_gap = 500;

/// A rectangle of cells in a host array.
struct CellRectangle {
  HostView<float> values;
  std::size_t origin = 0;  ///< Index of the first cell in `values`.
  std::size_t pitch = 0;   ///< Elements from one row to the next.
  int column_count = 0;
  int row_count = 0;

  [[nodiscard]] std::size_t get_index(int x, int y) const { return origin + y * pitch + x; }
  [[nodiscard]] std::span<float> get_row(int y) const {
    return values.subspan(get_index(0, y), column_count);
  }
};

/// Returns the cells of a grid without its padding.
inline CellRectangle get_cell_rectangle(const Shape& shape, const HostView<float>& values) {
  return {values, static_cast<std::size_t>(shape.get_index(0, 0)), static_cast<std::size_t>(shape.pitch),
          shape.column_count, shape.row_count};
}

/// Converts a stored value exactly as the cells were converted.
using StoredValueConverter = std::function<float(double)>;

/// Sets cells that hold one of `sentinels` to NaN, except where the surrounding surface passes through or
/// reaches that value continuously, as a trench does at -9999 m. Returns the count of cells set to NaN.
/// `device` provides scratch storage.
std::int64_t remove_sentinels(const CellRectangle& cells, SentinelSet sentinels,
                              const StoredValueConverter& convert, const Device& device);

}  // namespace thalweg
