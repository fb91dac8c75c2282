// Reads a DEM's cells.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <format>
#include <limits>

#include "grid/terrain.hpp"
#include "io/common/gdal_support.hpp"
#include "io/raster/aligned_raster.hpp"
#include "io/raster/band_reader.hpp"
#include "io/raster/dem.hpp"
#include "io/raster/hillshade_detection.hpp"
#include "io/raster/zero_collar.hpp"
#include "platform/parallel.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

constexpr float nodata_height = std::numeric_limits<float>::quiet_NaN();

struct HeightRange {
  float min = std::numeric_limits<float>::infinity();
  float max = -std::numeric_limits<float>::infinity();

  [[nodiscard]] bool empty() const { return min > max; }

  void add_range(const HeightRange& other) {
    min = std::min(min, other.min);
    max = std::max(max, other.max);
  }
  /// Skips NaN and `excluded_value`. Independent lanes let the compiler vectorise the loop.
  void add_values(std::span<const float> values, float excluded_value = nodata_height) {
    constexpr std::size_t lane_count = 16;
    std::array<float, lane_count> minima{};
    std::array<float, lane_count> maxima{};
    minima.fill(min);
    maxima.fill(max);
    for (std::size_t first = 0; first < values.size(); first += lane_count) {
      const std::size_t count = std::min(lane_count, values.size() - first);
      for (std::size_t lane = 0; lane < count; ++lane) {
        const float value = values[first + lane] == excluded_value ? nodata_height : values[first + lane];
        minima[lane] = value < minima[lane] ? value : minima[lane];
        maxima[lane] = value > maxima[lane] ? value : maxima[lane];
      }
    }
    add_range({std::ranges::min(minima), std::ranges::max(maxima)});
  }
};

/// Returns `count` cells of row `y` from `first_column`. With a row's first cells, it also fills the padding
/// around that row, while its pages are resident.
template <class T>
std::span<T> prepare_row_segment(const Shape& shape, const HostView<T>& cells, int first_column, int y,
                                 std::size_t count) {
  if (first_column == 0) {
    const Shape row = shape.make_window({y, y + 1}, shape.row_count + 1);
    const auto padded_row =
        cells.subspan(row.get_interior_begin(), row.get_interior_end() - row.get_interior_begin());
    const std::size_t leading_count = shape.get_index(0, y) - row.get_interior_begin();
    std::ranges::fill(padded_row.first(leading_count), nodata_height);
    std::ranges::fill(padded_row.subspan(leading_count + shape.column_count), nodata_height);
  }
  return cells.subspan(shape.get_index(first_column, y), count);
}

/// Sets to NaN the sentinels that are also common heights, such as 999, if they are far from all other cells.
/// Returns their stored values.
std::vector<double> remove_isolated_extremes(const HostView<float>& heights, HeightRange range,
                                             const StoredValueConverter& to_metres) {
  std::vector<double> removed_values;
  for (const double stored : {99999.0, 65535.0, 32767.0, 9999.0, 999.0, -999.9, -999.0}) {
    const float height = to_metres(stored);
    if (height != range.min && height != range.max) continue;
    HeightRange others;
    heights.for_each_chunk(
        [&](std::size_t /*first*/, std::span<const float> part) { others.add_values(part, height); });
    const float gap = std::max(others.min - height, height - others.max);
    if (others.empty() || gap < std::abs(to_metres(min_sentinel_gap) - to_metres(0))) continue;
    std::ranges::replace(heights, height, nodata_height);
    removed_values.push_back(stored);
    range = others;
  }
  return removed_values;
}

}  // namespace

Terrain Dem::read_terrain(const Device& device, std::shared_ptr<const Tiling> tiling,
                          const Progress& progress, const WarningCallback& notice) const {
  const auto context =
      GridContext(device, shape(), georeference_.compute_spacings()).with_tiling(std::move(tiling));
  const auto inside = overrides_.mask.empty() ? SpillableVector<std::uint8_t>()
                                              : read_region_mask(overrides_.mask, georeference_, context);
  Terrain terrain{context, context.make_grid<float>()};
  const auto heights = terrain.height.map_for_overwrite();

  const double metres = get_height_sign() * height_unit().metres;
  // Adding zero turns -0 into 0, so that heights sort the same as bits and as numbers.
  const auto to_metres = [metres](double value) { return static_cast<float>(value * metres + 0.0); };
  std::vector<HeightRange> row_ranges(shape().row_count);
  const auto store_row = [&](int first_column, int file_row, auto values) {
    const int y = georeference_.to_file_row(file_row);
    const auto row = prepare_row_segment(shape(), heights, first_column, y, values.size());
    std::ranges::transform(values, row.begin(), to_metres);
    for (std::size_t x = 0; !inside.empty() && x < row.size(); ++x) {
      if (inside[shape().get_index(first_column, y) + x] == 0) row[x] = nodata_height;
    }
    row_ranges[y].add_values(row);
  };
  const BandReader reader{*band_, name_, device, {.extra_nodata = overrides_.nodata}};
  const DecodeStatistics statistics = is_exact_in_float32() ? reader.read<float>(store_row, progress)
                                                            : reader.read<double>(store_row, progress);

  const BandDecoder<double> decoder(*band_, reader.options);
  const auto stored_to_metres = [&](double stored) {
    if (band_->GetRasterDataType() == GDT_Float32) stored = static_cast<float>(stored);
    return to_metres(decoder.apply_scale(stored));
  };
  const CellRectangle cells = get_cell_rectangle(shape(), heights);
  const std::int64_t sentinel_count = remove_sentinels(cells, statistics.sentinels, stored_to_metres, device);
  if (sentinel_count > 0) {
    parallel_for_each(cells.row_count, [&](int y) {
      row_ranges[y] = {};
      row_ranges[y].add_values(cells.get_row(y));
    });
  }
  HeightRange range;
  for (const HeightRange& row_range : row_ranges) range.add_range(row_range);
  if (range.empty() && inside.empty()) {
    throw Error(std::format("{} has no cell with data", name_),
                "check its nodata value, and " + Message::option("band"));
  }
  if (range.empty()) {
    throw Error(Message::option("mask", overrides_.mask) + " leaves no cell with data",
                "check its extent and CRS");
  }
  if (may_be_hillshade_ && looks_like_hillshade(context, heights, range.max, metres)) {
    throw Error(std::format("{} looks like a hillshade or a photograph, not a DEM", name_),
                "give the elevations, or set " + Message::option("z-unit") + " if these are heights");
  }

  report_assumptions(notice);
  if (const auto count = sentinel_count + statistics.out_of_range_count; count > 0) {
    notice(std::format("treated {} cells as nodata, because they hold a sentinel such as -9999", count));
  }
  for (const double stored : remove_isolated_extremes(heights, range, stored_to_metres)) {
    notice(std::format("treated cells of {} as nodata, because no other height is near that value", stored));
  }
  if (const auto count = remove_zero_collar(context, heights, stored_to_metres(0)); count > 0) {
    notice(std::format(
        "treated {} cells of 0 at the edge as nodata, because they meet the terrain in a cliff", count));
  }
  return terrain;
}

StoredHeights Dem::read_stored_heights(const Terrain& terrain, const Progress& progress) const {
  const bool is_in_metres = height_unit().metres == 1;
  if (is_exact_in_float32() && is_in_metres)
    return {.float_heights = terrain.height, .is_same_as_terrain = true};
  // The terrain already says which sentinels are nodata.
  const BandReader reader{*band_,
                          name_,
                          terrain.context.device(),
                          {.extra_nodata = overrides_.nodata, .detect_sentinels = false}};
  std::atomic<bool> is_exact = true;
  const auto read_grid = [&]<class T>(const Grid<T>& grid) {
    const auto heights = terrain.height.map_for_reading();
    const auto cells = grid.map_for_overwrite();
    const auto sign = static_cast<T>(get_height_sign());
    const auto store_row = [&](int first_column, int file_row, std::span<const T> values) {
      const int y = georeference_.to_file_row(file_row);
      const auto row = prepare_row_segment(shape(), cells, first_column, y, values.size());
      const auto row_heights = heights.subspan(shape().get_index(first_column, y), values.size());
      for (std::size_t x = 0; x < values.size(); ++x) {
        const bool has_data = !std::isnan(row_heights[x]);
        row[x] = has_data ? sign * values[x] + 0 : nodata_height;
        if (has_data && values[x] != static_cast<float>(values[x]) && is_exact) is_exact = false;
      }
    };
    reader.read<T>(store_row, progress);
    return grid;
  };
  if (is_exact_in_float32()) return {.float_heights = read_grid(terrain.context.make_grid<float>())};
  const auto double_heights = read_grid(terrain.context.make_grid<double>());
  if (!is_exact) return {.double_heights = double_heights};
  if (is_in_metres) return {.float_heights = terrain.height, .is_same_as_terrain = true};
  StoredHeights result{.float_heights = terrain.context.make_grid<float>()};
  const auto source = double_heights.map_for_reading();
  const auto destination = result.float_heights.map_for_overwrite();
  std::ranges::transform(source, destination.begin(), [](double value) { return static_cast<float>(value); });
  return result;
}

}  // namespace thalweg
