#include "io/raster/raster_writer.hpp"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <cstring>
#include <format>
#include <utility>

#include "io/common/gdal_support.hpp"
#include "io/raster/raster_probe.hpp"
#include "platform/huge_pages.hpp"
#include "platform/parallel.hpp"
#include "thalweg/error.hpp"

namespace thalweg {

std::shared_ptr<GDALDataset> create_metadata_dataset(const Destination& destination,
                                                     const Georeference& georeference, const Layout& layout) {
  const Shape& shape = georeference.shape();
  GDALDatasetUniquePtr dataset(find_driver_by_name("VRT")->Create("", shape.column_count, shape.row_count,
                                                                  static_cast<int>(layout.bands.size()),
                                                                  get_gdal_type(layout.storage), nullptr));
  set_raster_metadata(*dataset, destination, georeference, layout, nodata_of(layout.storage));
  return dataset;
}

RasterWriter::RasterWriter(Destination destination, const Georeference& georeference, Layout layout)
    : destination_(std::move(destination)),
      georeference_(georeference),
      layout_(std::move(layout)),
      encoding_(CellEncoding::get_native(layout_.storage)) {
  if (destination_.path.empty()) return;
  format_.emplace(destination_, georeference_.shape(), layout_);
  encoding_ = probe_raster_format(*format_, destination_, georeference_, layout_);
}

RasterWriter::~RasterWriter() {
  const GdalErrors suppressed_errors;
  // Otherwise closing would first write every missing block.
  if (dataset_ && format_) dataset_->MarkSuppressOnClose();
  dataset_.reset();
}

void RasterWriter::create_dataset() {
  const GdalErrors errors;
  const Shape& shape = georeference_.shape();
  const auto band_count = static_cast<int>(layout_.bands.size());
  // GDALDriver::Create() would register an in-memory dataset as open: gdalwarp would then report a cached
  // product as a leak, and GDAL would free it at exit.
  dataset_ = format_ ? format_->create_tiff(destination_.path, shape.column_count, shape.row_count,
                                            band_count, encoding_.storage)
                     : GDALDatasetUniquePtr(find_driver_by_name("MEM")->pfnCreate(
                           "", shape.column_count, shape.row_count, band_count,
                           get_gdal_type(encoding_.storage), nullptr));
  errors.check(dataset_ != nullptr, destination_.describe_write_failure());
  for (int band_number = 1; !format_ && band_number <= band_count; ++band_number) {
    void* cells = dataset_->GetInternalHandle(std::format("MEMORY{}", band_number).c_str());
    if (cells != nullptr) prefer_huge_pages(cells, shape.cell_count() * get_storage_bytes(encoding_.storage));
  }
  if (format_) {
    format_->set_metadata(*dataset_, destination_, georeference_, layout_, encoding_.nodata);
  } else {
    set_raster_metadata(*dataset_, destination_, georeference_, layout_, encoding_.nodata);
  }
  dataset_->GetRasterBand(1)->GetBlockSize(&block_width_, &block_height_);
  if (!format_ || !format_->is_default_tiff()) return;
  dataset_.reset();
  errors.check(true, destination_.describe_write_failure());
  tile_writer_.emplace(destination_.path, destination_.describe_write_failure());
}

std::size_t RasterWriter::get_block_column_count() const {
  return (georeference_.shape().column_count - 1) / block_width_ + 1;
}

std::size_t RasterWriter::get_block_bytes() const {
  return get_storage_bytes(encoding_.storage) * block_width_ * block_height_;
}

void RasterWriter::gather_blocks(Storage source_type, const RowSource& source, int first_block_row,
                                 int block_row_count, std::byte* blocks) const {
  const Shape& shape = georeference_.shape();
  const std::size_t block_column_count = get_block_column_count();
  const std::size_t block_bytes = get_block_bytes();
  const std::size_t line_bytes = block_bytes / block_height_;
  const bool needs_conversion = source_type != layout_.storage;
  const bool needs_encoding = !encoding_.is_native_to(layout_.storage);
  parallel_for_ranges(std::int64_t{block_row_count} * block_height_, [&](std::int64_t begin,
                                                                         std::int64_t end) {
    // A row passes from the source's type to the product's, and then to the file's encoding.
    std::vector<double> source_buffer(needs_conversion ? shape.column_count : 0);
    std::vector<double> product_buffer(needs_encoding ? shape.column_count : 0);
    std::vector<std::byte> file_row(block_column_count * line_bytes);
    void* product_row = needs_encoding ? static_cast<void*>(product_buffer.data()) : file_row.data();
    void* source_row = needs_conversion ? source_buffer.data() : product_row;
    for (auto row = begin; row < end; ++row) {
      const auto file_row_index = static_cast<int>(std::int64_t{first_block_row} * block_height_ + row);
      if (file_row_index >= shape.row_count) {
        std::ranges::fill(file_row, std::byte{});
      } else {
        source(georeference_.to_file_row(file_row_index), source_row, shape.column_count);
        if (needs_conversion)
          convert_values(source_row, source_type, product_row, layout_.storage, shape.column_count);
        if (needs_encoding &&
            !encode_values(product_row, layout_.storage, file_row.data(), encoding_, shape.column_count)) {
          throw Error(std::format("{}: its format cannot store a value in row {} exactly",
                                  destination_.describe_write_failure(), file_row_index),
                      "end its name in .tif");
        }
      }
      std::byte* first_line =
          blocks + row / block_height_ * block_column_count * block_bytes + row % block_height_ * line_bytes;
      for (std::size_t block = 0; block < block_column_count; ++block) {
        std::memcpy(first_line + block * block_bytes, &file_row[block * line_bytes], line_bytes);
      }
    }
  });
}

void RasterWriter::write_blocks(int band_number, int first_block_row, int block_row_count,
                                std::byte* blocks) {
  const std::size_t block_row_bytes = get_block_column_count() * get_block_bytes();
  for (int y = 0; y < block_row_count; ++y) {
    const std::span block_row(blocks + y * block_row_bytes, block_row_bytes);
    if (tile_writer_) {
      tile_writer_->append_tiles(block_row, get_block_bytes());
      continue;
    }
    const GdalErrors errors;
    GDALRasterBand& band = *dataset_->GetRasterBand(band_number);
    for (std::size_t x = 0; x < get_block_column_count(); ++x) {
      // WriteBlock() bypasses the block cache, and queues the block for GDAL's compression threads.
      errors.check(band.WriteBlock(static_cast<int>(x), first_block_row + y,
                                   &block_row[x * get_block_bytes()]) == CE_None,
                   destination_.describe_write_failure());
    }
  }
}

void RasterWriter::write(int band_number, Storage source_type, const RowSource& source,
                         const Progress& progress) {
  const int block_row_count = (georeference_.shape().row_count - 1) / block_height_ + 1;
  const int batch_row_count = std::clamp(256 / block_height_, 1, block_row_count);
  const std::size_t batch_bytes = batch_row_count * get_block_column_count() * get_block_bytes();
  // Writing is mostly serial, so the next batch is gathered meanwhile.
  const std::size_t buffer_bytes = batch_bytes * (batch_row_count < block_row_count ? 2 : 1);
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would first zero the buffer, on one core.
  const auto blocks = std::make_unique_for_overwrite<std::byte[]>(buffer_bytes);
  prefer_huge_pages(blocks.get(), buffer_bytes);
  const auto get_count = [&](int first) { return std::min(batch_row_count, block_row_count - first); };
  const auto get_blocks = [&](int first) { return &blocks[first / batch_row_count % 2 * batch_bytes]; };
  const auto gather_batch = [&](int first) {
    if (first < block_row_count)
      gather_blocks(source_type, source, first, get_count(first), get_blocks(first));
  };
  gather_batch(0);
  for (int first = 0; first < block_row_count; first += batch_row_count) {
    progress(static_cast<double>(first) / block_row_count);
    tbb::parallel_invoke([&] { gather_batch(first + batch_row_count); },
                         [&] { write_blocks(band_number, first, get_count(first), get_blocks(first)); });
  }
}

std::shared_ptr<GDALDataset> RasterWriter::finish() {
  if (!format_) return std::move(dataset_);
  if (tile_writer_) tile_writer_->finish();
  const GdalErrors errors;
  dataset_.reset();
  errors.check(true, destination_.describe_write_failure());
  errors.check(format_->finish_file(destination_.path), destination_.describe_write_failure());
  return nullptr;
}

}  // namespace thalweg
