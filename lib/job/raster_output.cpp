#include "job/raster_output.hpp"

#include <chrono>
#include <cstring>
#include <utility>

#include "platform/huge_pages.hpp"
#include "platform/parallel.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

RowSource copy_row_source(const RowSource& source, Storage type, const Shape& shape) {
  const std::size_t row_bytes = get_storage_bytes(type) * shape.column_count;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would first zero the copy, on one core.
  const auto rows =
      std::make_shared_for_overwrite<double[]>(row_bytes * shape.row_count / sizeof(double) + 1);
  auto* const bytes = reinterpret_cast<std::byte*>(rows.get());
  prefer_huge_pages(bytes, row_bytes * shape.row_count);
  parallel_for_each(shape.row_count, [&](int y) { source(y, bytes + y * row_bytes, shape.column_count); });
  return [rows, bytes, row_bytes](int y, void* row, std::size_t /*column_count*/) {
    std::memcpy(row, bytes + y * row_bytes, row_bytes);
  };
}

}  // namespace

RasterOutput::RasterOutput(const Destination& destination, const Georeference& georeference,
                           const Layout& layout, MappedProduct* mapped)
    : display_name_(destination.display_name),
      shape_(georeference.shape()),
      band_count_(static_cast<int>(layout.bands.size())),
      mapped_(mapped),
      writer_(destination, georeference, layout) {
  if (mapped_ != nullptr) sampler_.emplace(destination, georeference, *mapped_->product, layout);
}

RasterOutput::~RasterOutput() {
  is_cancelled_ = true;
  if (background_write_.valid()) background_write_.wait();
}

void RasterOutput::wait_for_band(const std::function<void()>& heartbeat) {
  if (!background_write_.valid()) return;
  while (background_write_.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) heartbeat();
  background_write_.get();
}

void RasterOutput::write_band(Storage source_type, RowSource source, const Progress& progress,
                              WriteMode mode) {
  wait_for_band([&] { progress(0); });
  if (started_band_count_ == band_count_) throw std::logic_error("too many bands for " + display_name_);
  // A CRS must not be shared between threads.
  if (started_band_count_ == 0) writer_.create_dataset();
  if (mode == WriteMode::asynchronous_copy) source = copy_row_source(source, source_type, shape_);
  auto write = [this, source_type, band = started_band_count_++,
                captured_source = std::move(source)](const Progress& write_progress) mutable {
    {
      // A future retains its function, so the source moves to a local that is released after its last row.
      const auto read_row = std::exchange(captured_source, {});
      const auto sample_row = [&](int y, void* row, std::size_t column_count) {
        read_row(y, row, column_count);
        if (sampler_) sampler_->add_row(band, y, row, source_type);
      };
      writer_.write(band + 1, source_type, sample_row, write_progress);
    }
    if (band + 1 < band_count_) return;
    dataset_ = writer_.finish();
    if (sampler_) mapped_->preview = sampler_->finish();
  };
  if (mode == WriteMode::synchronous) return write(progress);
  background_write_ = std::async(std::launch::async, std::move(write), [this](double /*fraction*/) {
    if (is_cancelled_) throw Cancelled();
  });
}

std::shared_ptr<GDALDataset> RasterOutput::finish(const std::function<void()>& heartbeat) {
  wait_for_band(heartbeat);
  if (started_band_count_ != band_count_) throw std::logic_error("too few bands for " + display_name_);
  return std::move(dataset_);
}

}  // namespace thalweg
