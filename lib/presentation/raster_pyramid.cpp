#include "presentation/raster_pyramid.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <span>
#include <utility>

#include "io/common/gdal_support.hpp"
#include "io/raster/cell_encoding.hpp"
#include "platform/strings.hpp"
#include "platform/thread_pool.hpp"
#include "presentation/cell_maxima.hpp"

namespace thalweg {
namespace {

/// A level with at most this many cells along each side is the last.
constexpr int max_coarsest_side = 512;
/// Rows are spooled this many at a time, in the order of their offsets, which saves most seeks.
constexpr std::size_t spooled_row_count = 128;

int divide_rounding_up(int count, int divisor) { return (count - 1) / divisor + 1; }

/// Returns the maxima of adjacent pairs. A constant stride lets the compiler vectorise the loop.
template <class T>
std::vector<T> compute_pair_maxima(std::span<const T> row) {
  std::vector<T> maxima((row.size() + 1) / 2, row.back());
  T* const output = maxima.data();
  const T* const input = row.data();
  const std::size_t pair_count = row.size() / 2;
  for (std::size_t i = 0; i < pair_count; ++i) output[i] = get_valid_maximum(input[2 * i], input[2 * i + 1]);
  return maxima;
}

/// Returns the index of the central one of the `step` cells that coarse cell `index` covers.
int get_central_index(int index, int step, int count) { return std::min(index * step + step / 2, count - 1); }

}  // namespace

bool has_thin_lines(const Product& product) {
  constexpr std::array<std::string_view, 6> names{"channel-flags", "channel-length", "chi",
                                                  "steepness",     "ridges",         "midslopes"};
  return product.style == Style::order || std::ranges::contains(names, product.name);
}

RasterPyramid::RasterPyramid(Destination destination, const Georeference& georeference,
                             const Product& product, const Layout& layout)
    : destination_(std::move(destination)),
      georeference_(georeference),
      storage_(layout.storage),
      spool_path_(destination_.path + ".pyramid") {
  const bool is_sparse =
      has_thin_lines(product) || product.style == Style::depth || product.name == "water-hazard";
  keeps_maxima_ = is_sparse || (product.style == Style::logarithmic && !product.unit.empty());
  // Dense floating-point cells shrink by only a quarter, and compression would be most of the cost.
  is_compressed_ = is_sparse || storage_ == Storage::byte || storage_ == Storage::int32;

  // A 1:2 level would hold three quarters of the pyramid's cells and save little drawing time. Only lines
  // need it, because a viewer that samples every third cell breaks them.
  const int first_factor = product.style == Style::order ? 2 : 4;
  const Shape& shape = georeference.shape();
  const std::string extension = to_lower_case(to_utf8(to_path(destination_.path).extension()));
  if ((extension != ".tif" && extension != ".tiff") ||
      std::max(shape.column_count, shape.row_count) <= first_factor * max_coarsest_side) {
    return;
  }
  levels_.push_back({1, shape.column_count, shape.row_count});
  for (int factor = first_factor;
       std::max(levels_.back().column_count, levels_.back().row_count) > max_coarsest_side; factor *= 2) {
    const Level& level = levels_.emplace_back(factor, divide_rounding_up(shape.column_count, factor),
                                              divide_rounding_up(shape.row_count, factor), cells_per_band_);
    cells_per_band_ += static_cast<std::uint64_t>(level.column_count) * level.row_count;
  }
}

RasterPyramid::~RasterPyramid() { remove_spool(); }

void RasterPyramid::remove_spool() {
  if (spool_ == nullptr) return;
  VSIFCloseL(std::exchange(spool_, nullptr));
  VSIUnlink(spool_path_.c_str());
}

std::uint64_t RasterPyramid::get_spool_offset(const Level& level, int band, int y) const {
  const std::uint64_t row_offset = static_cast<std::uint64_t>(y) * level.column_count;
  return (band * cells_per_band_ + level.first_cell + row_offset) * get_storage_bytes(storage_);
}

void RasterPyramid::seek_spool(std::uint64_t offset) {
  if (spool_ == nullptr) spool_ = VSIFOpenL(spool_path_.c_str(), "w+b");
  const GdalErrors errors;
  errors.check(spool_ != nullptr && VSIFSeekL(spool_, offset, SEEK_SET) == 0,
               destination_.describe_write_failure());
}

void RasterPyramid::spool_rows(const RowsByOffset& rows) {
  const std::scoped_lock lock(spool_mutex_);
  const GdalErrors errors;
  for (const auto& [offset, bytes] : rows) {
    seek_spool(offset);
    errors.check(VSIFWriteL(bytes.data(), 1, bytes.size(), spool_) == bytes.size(),
                 destination_.describe_write_failure());
  }
}

template <class T>
void RasterPyramid::reduce_row(std::size_t level_index, int band, int y, const T* row) {
  const Level& source = levels_[level_index - 1];
  const Level& level = levels_[level_index];
  const int step = level.factor / source.factor;
  const int level_y = y / step;
  std::vector<T> cells;
  if (keeps_maxima_) {
    cells = compute_pair_maxima(std::span(row, source.column_count));
    if (step == 4) cells = compute_pair_maxima<T>(cells);
  } else {
    if (y != get_central_index(level_y, step, source.row_count)) return;
    cells.resize(level.column_count);
    for (int x = 0; x < level.column_count; ++x)
      cells[x] = row[get_central_index(x, step, source.column_count)];
  }
  const std::uint64_t offset = get_spool_offset(level, band, level_y);
  RowsByOffset rows_to_spool;
  {
    const std::scoped_lock lock(rows_mutex_);
    if (keeps_maxima_) {
      PendingRow& pending = pending_rows_[offset];
      if (pending.source_row_count > 0) {
        std::transform(cells.begin(), cells.end(), reinterpret_cast<const T*>(pending.cells.data()),
                       cells.begin(), [](T first, T second) { return get_valid_maximum(first, second); });
      }
      if (++pending.source_row_count < std::min(step, source.row_count - level_y * step)) {
        pending.cells.assign_range(std::as_bytes(std::span(cells)));
        return;
      }
      pending_rows_.erase(offset);
    }
    finished_rows_[offset].assign_range(std::as_bytes(std::span(cells)));
    if (finished_rows_.size() == spooled_row_count) rows_to_spool.swap(finished_rows_);
  }
  if (!rows_to_spool.empty()) spool_rows(rows_to_spool);
  if (level_index + 1 < levels_.size()) reduce_row(level_index + 1, band, level_y, cells.data());
}

void RasterPyramid::add_row(int band, int y, const void* row, Storage source_type) {
  if (levels_.empty()) return;
  visit_storage_type(storage_, [&]<class T>(T) {
    std::vector<T> converted(source_type != storage_ ? levels_.front().column_count : 0);
    if (!converted.empty()) convert_values(row, source_type, converted.data(), storage_, converted.size());
    // Overviews are aligned with the file's first row, which is the grid's last if the file is south-up.
    reduce_row(1, band, georeference_.to_file_row(y),
               converted.empty() ? static_cast<const T*>(row) : converted.data());
  });
}

void RasterPyramid::copy_level(const Level& level, int band, GDALRasterBand& overview) {
  const GdalErrors errors;
  int block_width = 0;
  int block_height = 0;
  overview.GetBlockSize(&block_width, &block_height);
  const std::size_t row_bytes = level.column_count * get_storage_bytes(storage_);
  std::vector<std::byte> rows(row_bytes * block_height);
  seek_spool(get_spool_offset(level, band, 0));
  for (int y = 0; y < level.row_count; y += block_height) {
    const int row_count = std::min(block_height, level.row_count - y);
    // Flushing each row of blocks keeps GDAL's block cache from growing.
    errors.check(
        std::cmp_equal(VSIFReadL(rows.data(), row_bytes, row_count, spool_), row_count) &&
            overview.RasterIO(GF_Write, 0, y, level.column_count, row_count, rows.data(), level.column_count,
                              row_count, get_gdal_type(storage_), 0, 0, nullptr) == CE_None &&
            overview.FlushCache() == CE_None,
        destination_.describe_write_failure());
  }
}

void RasterPyramid::write() {
  if (levels_.empty()) return;
  spool_rows(std::exchange(finished_rows_, {}));
  const GdalErrors errors;
  const CPLConfigOptionSetter compression("COMPRESS_OVERVIEW", is_compressed_ ? "DEFLATE" : "NONE", false);
  const CPLConfigOptionSetter compression_level("ZLEVEL_OVERVIEW", "1", false);
  const CPLConfigOptionSetter no_predictor("PREDICTOR_OVERVIEW", "1", false);
  const CPLConfigOptionSetter interleaving("INTERLEAVE_OVERVIEW", "BAND", false);
  // Either of these, in a user's environment, would move the overviews to a file of their own.
  const CPLConfigOptionSetter no_aux_file("USE_RRD", "NO", false);
  const CPLConfigOptionSetter no_ovr_file("TIFF_USE_OVR", "NO", false);
  constexpr std::array<const char*, 2> drivers{"GTiff", nullptr};
  CPLStringList open_options;
  open_options.SetNameValue("NUM_THREADS", get_gdal_thread_option());
  GDALDatasetUniquePtr dataset(GDALDataset::Open(
      destination_.path.c_str(), GDAL_OF_RASTER | GDAL_OF_UPDATE | GDAL_OF_INTERNAL | GDAL_OF_VERBOSE_ERROR,
      drivers.data(), open_options.List()));
  auto factors =
      levels_ | std::views::drop(1) | std::views::transform(&Level::factor) | std::ranges::to<std::vector>();
  const auto overview_count = static_cast<int>(factors.size());
  errors.check(dataset && GDALBuildOverviews(dataset.get(), "NONE", overview_count, factors.data(), 0,
                                             nullptr, nullptr, nullptr) == CE_None,
               destination_.describe_write_failure());
  for (int band = 0; band < dataset->GetRasterCount(); ++band) {
    for (int i = 0; i < overview_count; ++i) {
      GDALRasterBand* overview = dataset->GetRasterBand(band + 1)->GetOverview(i);
      errors.check(overview != nullptr, destination_.describe_write_failure());
      copy_level(levels_[i + 1], band, *overview);
    }
  }
  dataset.reset();
  errors.check(true, destination_.describe_write_failure());
  remove_spool();
}

}  // namespace thalweg
