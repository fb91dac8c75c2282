#include "io/raster/band_reader.hpp"

#include <algorithm>
#include <atomic>
#include <format>

#include "io/common/gdal_support.hpp"
#include "io/raster/read_plan.hpp"
#include "platform/heap.hpp"
#include "platform/parallel.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// Returns whether `name` is a local file that can be opened again and read at any offset.
bool is_reopenable(GDALDataset& dataset, const std::string& name) {
  const GDALDriver* driver = dataset.GetDriver();
  const std::string format = driver != nullptr ? driver->GetDescription() : "";
  constexpr std::array formats{"GTiff", "VRT", "EHdr", "ENVI", "HFA"};
  return !name.starts_with("/vsi") && std::ranges::contains(formats, format);
}

int get_max_reader_thread_count() {
  const auto configured_count = parse_number(CPLGetConfigOption("GDAL_NUM_THREADS", "ALL_CPUS"));
  return static_cast<int>(std::clamp<double>(configured_count.value_or(CPLGetNumCPUs()), 1, 64));
}

/// The properties of a band that its ReadPlan and its BandDecoder depend on.
struct BandSignature {
  int index, column_count, row_count;
  GDALDataType type;

  explicit BandSignature(GDALRasterBand& band)
      : index(band.GetBand()),
        column_count(band.GetXSize()),
        row_count(band.GetYSize()),
        type(band.GetRasterDataType()) {}
  bool operator==(const BandSignature&) const = default;
};

GDALDatasetUniquePtr reopen_dataset(const std::string& name, const BandSignature& expected) {
  auto dataset = open_dataset(name, GDAL_OF_RASTER);
  if (dataset->GetRasterCount() < expected.index ||
      BandSignature(*dataset->GetRasterBand(expected.index)) != expected) {
    throw Error(std::format("{} changed during the job", name), "run the job again");
  }
  return dataset;
}

/// Reads `row_count` rows from `first_row`, one window of `plan` after another.
template <class T, class RowVisitor>
bool read_rows(GDALRasterBand& band, const ReadPlan& plan, int first_row, int row_count,
               std::vector<T>& buffer, const RowVisitor& visit_row) {
  const int end_row = first_row + row_count;
  for (int x = 0; x < band.GetXSize(); x += plan.window_column_count) {
    const int column_count = std::min(plan.window_column_count, band.GetXSize() - x);
    const std::size_t pitch = column_count;
    for (int y = first_row; y < end_row; y += plan.chunk_row_count) {
      const RasterWindow chunk{x, y, column_count, std::min(plan.chunk_row_count, end_row - y)};
      buffer.resize(pitch * chunk.row_count);
      const bool succeeded = read_stored_window(band, chunk, buffer.data(), pitch);
      if (!succeeded || y + chunk.row_count == end_row) release_cached_blocks(band);
      if (!succeeded) return false;
      for (int row = 0; row < chunk.row_count; ++row) {
        visit_row(x, y + row, std::span(buffer).subspan(row * pitch, pitch));
      }
    }
    if (plan.trims_heap) trim_heap();
  }
  return true;
}

}  // namespace

void check_raw_file_size(GDALDataset& dataset, const std::string& name) {
  // A TIFF reports truncation itself, and its handle stays valid after gdal_translate has reused the name.
  if (dataset.GetDriver() == find_driver_by_name("GTiff")) return;
  GDALDataset::RawBinaryLayout layout;
  VSIStatBufL status;
  if (!dataset.GetRawBinaryLayout(layout) || layout.osRawFilename.empty() ||
      layout.osRawFilename.starts_with("/vsigzip/") || VSIStatL(layout.osRawFilename.c_str(), &status) != 0) {
    return;
  }
  const auto expected_bytes = std::int64_t{dataset.GetRasterXSize()} * dataset.GetRasterYSize() *
                              dataset.GetRasterCount() * GDALGetDataTypeSizeBytes(layout.eDataType);
  if (status.st_size < expected_bytes) {
    throw Error(
        std::format("{} has {} bytes, but its header requires {}", name, status.st_size, expected_bytes),
        "copy or download it again");
  }
}

void check_raster_read(const GdalErrors& errors, bool succeeded, const std::string& name) {
  errors.check(succeeded, std::format("cannot read {}, which is corrupt or incomplete", name),
               "copy or download it again");
}

template <class T>
DecodeStatistics BandReader::read(const RowCallback<T>& callback, const Progress& progress) const {
  const GdalErrors quiet;
  check_raw_file_size(*band.GetDataset(), name);
  const bool can_reopen = is_reopenable(*band.GetDataset(), name);
  const ReadPlan plan =
      plan_band_read(band, name, sizeof(T), can_reopen ? get_max_reader_thread_count() : 1, device);
  const BandSignature signature(band);
  const BandDecoder<T> decoder(band, options);
  const int strip_count = (signature.row_count - 1) / plan.window_row_count + 1;

  std::atomic<int> next_strip = 0;
  std::vector<DecodeStatistics> thread_statistics(plan.thread_count);
  parallel_for_each(plan.thread_count, [&](std::int64_t thread_index) {
    if (next_strip >= strip_count) return;
    DecodeStatistics statistics;
    try {
      // A GDAL dataset serves one thread, and frees its buffers only when it is closed.
      const bool needs_own_dataset = thread_index > 0 || (plan.retains_buffers && can_reopen);
      const auto dataset = needs_own_dataset ? reopen_dataset(name, signature) : nullptr;
      GDALRasterBand& source = dataset ? *dataset->GetRasterBand(signature.index) : band;
      const GdalErrors errors;
      const auto decode_row = [&](int first_column, int file_row, std::span<T> values) {
        statistics += decoder.decode(values);
        callback(first_column, file_row, values);
      };
      std::vector<T> buffer;
      for (int strip = next_strip++; strip < strip_count; strip = next_strip++) {
        progress(static_cast<double>(strip) / strip_count);
        const int first_row = strip * plan.window_row_count;
        const int row_count = std::min(plan.window_row_count, signature.row_count - first_row);
        check_raster_read(errors, read_rows(source, plan, first_row, row_count, buffer, decode_row), name);
      }
    } catch (...) {
      next_strip = strip_count;
      throw;
    }
    thread_statistics[thread_index] = statistics;
  });
  if (plan.trims_heap) trim_heap();
  DecodeStatistics total;
  for (const DecodeStatistics& statistics : thread_statistics) total += statistics;
  return total;
}

template DecodeStatistics BandReader::read(const RowCallback<float>&, const Progress&) const;
template DecodeStatistics BandReader::read(const RowCallback<double>&, const Progress&) const;

}  // namespace thalweg
