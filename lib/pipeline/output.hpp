#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <type_traits>

#include "io/raster/row_source.hpp"
#include "io/vector/layer.hpp"
#include "thalweg/catalogue.hpp"

namespace thalweg {

/// The destination of one product: a file, or memory. Use it from one thread at a time.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  [[nodiscard]] virtual const Layout& layout() const = 0;
  /// For a product that is `also_vector`, whether layers were requested instead of a band.
  [[nodiscard]] bool is_vector() const { return layout().storage == Storage::vector; }
  /// The lower-case extension of the user's file, such as ".csv". Empty for a result in memory.
  [[nodiscard]] virtual std::string get_file_extension() const { return {}; }

  /// Writes the layout's next band; the grid may change on return, unless that is the last. T is uint8_t,
  /// int32_t, float or double, with Storage's nodata, and is converted to the layout's storage. Cells where
  /// the DEM has no data are written as they are, so the grid should hold nodata there.
  ///
  /// `adjust_row(y, row)` may change each row on its way. It is called from several threads at once, and
  /// possibly after this returns.
  template <class T>
  void write_band(const Grid<T>& grid,
                  std::type_identity_t<std::function<void(int, std::span<T>)>> adjust_row = {}) {
    write_rows(
        get_storage<T>(),
        [cells = grid.map_for_reading(), shape = grid.shape(), adjust_row = std::move(adjust_row)](
            int y, void* row, std::size_t column_count) {
          std::ranges::copy(cells.subspan(shape.get_index(0, y), column_count), static_cast<T*>(row));
          if (adjust_row) adjust_row(y, {static_cast<T*>(row), column_count});
        },
        true);
  }

  /// Writes the next band without a grid of its own: `fill(y, row)` is called once for each row, from
  /// several threads at once.
  template <class T>
  void write_band(const std::function<void(int, std::span<T>)>& fill) {
    write_rows(
        get_storage<T>(),
        [&](int y, void* row, std::size_t column_count) {
          fill(y, {static_cast<T*>(row), column_count});
        },
        false);
  }

  /// Gives an estimate of the size of the layers, before the first is created. It only tunes the file's
  /// layout.
  virtual void set_expected_bytes(double /*bytes*/) {}

  /// Starts a layer; finish it before starting the next. `inherited` are an input's fields, renamed where
  /// they clash with `fields`. A format of one layer puts each further one in OUT_name.ext.
  virtual Layer create_layer(const std::string& name, Geometry geometry, const std::vector<Field>& fields,
                             const std::vector<Field>& inherited = {}) = 0;

 protected:
  /// If `is_grid`, a copy of `source` may still be called after this function returns.
  virtual void write_rows(Storage source_type, const RowSource& source, bool is_grid) = 0;

 private:
  template <class T>
  static constexpr Storage get_storage() {
    if constexpr (std::is_same_v<T, std::uint8_t>) {
      return Storage::byte;
    } else if constexpr (std::is_same_v<T, std::int32_t>) {
      return Storage::int32;
    } else {
      static_assert(std::is_floating_point_v<T>, "bands are uint8_t, int32_t, float or double");
      return std::is_same_v<T, float> ? Storage::float32 : Storage::float64;
    }
  }
};

}  // namespace thalweg
