#include "io/raster/read_plan.hpp"

#include <algorithm>
#include <format>

#include "io/common/gdal_support.hpp"
#include "platform/strings.hpp"
#include "storage/page_pool.hpp"
#include "storage/scratch.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// A window of this many cells stays in a core's cache.
constexpr int preferred_window_cell_count = 1 << 17;
constexpr double min_cells_per_thread = 1 << 19;
constexpr double max_chunk_cell_count = 1 << 20;
/// A VRT's own blocks are unrelated to those of its sources, which each window decodes again.
constexpr int mosaic_window_row_count = 512;
/// The fixed part of a job's memory estimate includes this much for reading files.
constexpr double unreserved_read_bytes = 16 << 20;

struct BlockLayout {
  int column_count = 0;
  int row_count = 0;
  double cell_bytes = 0;    ///< In GDAL's cache, for all bands that are decoded together.
  double buffer_bytes = 0;  ///< The driver's own copies of one block, at most.

  [[nodiscard]] double get_cell_count() const { return static_cast<double>(column_count) * row_count; }
  [[nodiscard]] double get_decode_bytes() const { return get_cell_count() * cell_bytes + buffer_bytes; }
};

BlockLayout get_block_layout(GDALRasterBand& band) {
  GDALDataset& dataset = *band.GetDataset();
  const char* interleave = dataset.GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE");
  const int band_count = interleave != nullptr && EQUAL(interleave, "PIXEL") ? dataset.GetRasterCount() : 1;
  BlockLayout layout;
  band.GetBlockSize(&layout.column_count, &layout.row_count);
  layout.cell_bytes = band_count * GDALGetDataTypeSizeBytes(band.GetRasterDataType());
  // The driver holds the compressed block, and the interleaved one before it separates the bands.
  layout.buffer_bytes = layout.get_cell_count() * layout.cell_bytes * (band_count > 1 ? 2 : 1);
  return layout;
}

bool is_mosaic(GDALDataset& dataset) { return dataset.GetDriver() == find_driver_by_name("VRT"); }

/// Returns the largest block of a VRT's first sources. Opening all of a large mosaic's would take too long.
BlockLayout find_largest_source_block(GDALDataset& mosaic) {
  constexpr int max_source_count = 8;
  BlockLayout largest;
  CPLStringList paths(mosaic.GetFileList());
  for (int index = 0; index < std::min(paths.size(), max_source_count); ++index) {
    if (EQUAL(paths[index], mosaic.GetDescription())) continue;
    const auto source = try_open_dataset(paths[index], GDAL_OF_RASTER);
    if (!source || source->GetRasterCount() == 0) continue;
    largest = std::ranges::max(largest, get_block_layout(*source->GetRasterBand(1)), {},
                               &BlockLayout::get_decode_bytes);
    if (!is_mosaic(*source)) continue;
    // A nested VRT lists itself first.
    const CPLStringList nested_paths(source->GetFileList());
    if (nested_paths.size() > 1) paths.InsertString(index + 1, nested_paths[1]);
  }
  return largest;
}

struct ReadBudget {
  double bytes;
  std::shared_ptr<void> reservation;
};

/// Reserves up to `preferred_bytes`. Returns nothing if `min_bytes` are not available.
std::optional<ReadBudget> reserve_read_budget(const Device& device, double preferred_bytes,
                                              double min_bytes) {
  if (device.scratch()) {
    const auto available_bytes = static_cast<double>(device.scratch()->get_memory_budget_bytes());
    if (min_bytes > available_bytes) return {};
    return ReadBudget{std::min(preferred_bytes, available_bytes / 2), nullptr};
  }
  for (double bytes = std::max(preferred_bytes, min_bytes);; bytes = std::max(bytes / 2, min_bytes)) {
    if (bytes <= unreserved_read_bytes) return ReadBudget{bytes, nullptr};
    try {
      return ReadBudget{bytes,
                        device.page_pool()->reserve_bytes(static_cast<std::size_t>(std::min(bytes, 0x1p62)))};
    } catch (const MemoryBudgetError&) {
      if (bytes == min_bytes) return {};
    }
  }
}

/// Returns how many times `part` fits in `total`, from 1 to `max_count`.
int count_fitting(double total, double part, int max_count) {
  return static_cast<int>(std::clamp<double>(total / part, 1, max_count));
}

}  // namespace

ReadPlan plan_band_read(GDALRasterBand& band, const std::string& name, std::size_t value_bytes,
                        int max_thread_count, const Device& device) {
  const int column_count = band.GetXSize();
  const int row_count = band.GetYSize();
  const bool is_vrt = is_mosaic(*band.GetDataset());
  const BlockLayout band_block = get_block_layout(band);
  const BlockLayout block = is_vrt ? find_largest_source_block(*band.GetDataset()) : band_block;
  const int row_step = is_vrt ? mosaic_window_row_count : block.row_count;

  ReadPlan plan{.window_column_count = column_count};
  plan.window_row_count =
      std::min(row_count, row_step * std::max(1, preferred_window_cell_count / column_count / row_step));
  plan.retains_buffers = is_vrt || block.buffer_bytes > unreserved_read_bytes / 4;
  plan.trims_heap = device.scratch() != nullptr || block.buffer_bytes > unreserved_read_bytes / 4;
  const double cell_bytes = band_block.cell_bytes + static_cast<double>(value_bytes);
  const double overhead_bytes = is_vrt ? block.get_decode_bytes() : block.buffer_bytes;
  const double thread_bytes = cell_bytes * column_count * plan.window_row_count + overhead_bytes;
  const double min_bytes = block.get_decode_bytes() + std::min(block.get_cell_count(), max_chunk_cell_count) *
                                                          static_cast<double>(value_bytes);
  const int window_count = (row_count - 1) / plan.window_row_count + 1;
  const int preferred_thread_count =
      count_fitting(static_cast<double>(column_count) * row_count, min_cells_per_thread,
                    std::min(window_count, max_thread_count));

  const auto budget = reserve_read_budget(device, preferred_thread_count * thread_bytes, min_bytes);
  if (!budget) {
    throw Error(std::format("{} is stored in blocks of {} x {} cells, and decoding one takes {}, which "
                            "exceeds the memory available for reading",
                            name, block.column_count, block.row_count, format_bytes(min_bytes)),
                "rewrite it with gdal_translate -co TILED=YES, or increase " + Message::option("memory"));
  }
  plan.reservation = budget->reservation;
  plan.thread_count = count_fitting(budget->bytes, thread_bytes, preferred_thread_count);
  if (thread_bytes > budget->bytes) {
    const double cell_count = (budget->bytes - overhead_bytes) / cell_bytes;
    if (is_vrt) {
      // A large source block is decoded again for each window, so windows are never much smaller than a
      // chunk.
      plan.window_row_count =
          count_fitting(std::max(cell_count, max_chunk_cell_count / 2), column_count, plan.window_row_count);
    } else {
      const int blocks_per_row = (column_count - 1) / block.column_count + 1;
      const int block_count =
          count_fitting(cell_count / plan.window_row_count, block.column_count, blocks_per_row);
      if (block_count < blocks_per_row) plan.window_column_count = block_count * block.column_count;
    }
  }
  const bool is_one_block_wide = !is_vrt && plan.window_column_count <= block.column_count;
  plan.chunk_row_count =
      is_one_block_wide ? count_fitting(max_chunk_cell_count, plan.window_column_count, plan.window_row_count)
                        : plan.window_row_count;
  return plan;
}

}  // namespace thalweg
