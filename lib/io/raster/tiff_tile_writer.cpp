#include "io/raster/tiff_tile_writer.hpp"

#include <cpl_conv.h>
#include <isa-l/igzip_lib.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <utility>

#include "io/common/gdal_support.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

static_assert(std::endian::native == std::endian::little, "TIFF integers are copied as little-endian");

constexpr std::uint64_t big_tiff_version = 43;
constexpr std::uint64_t tile_offsets_tag = 324;
constexpr std::uint64_t tile_byte_counts_tag = 325;
constexpr std::uint64_t short_type = 3;
constexpr std::uint64_t long_type = 4;

/// The compressor's work area, which starts each buffer.
constexpr std::size_t work_area_bytes = ISAL_DEF_LVL1_DEFAULT;

/// Compresses `tile` to a zlib stream in `buffer`, and returns that stream. ISA-L's level 1 gives the size of
/// libdeflate's, which GDAL uses, in a third of the time.
std::span<const std::byte> deflate_tile(std::span<const std::byte> tile, std::span<std::byte> buffer) {
  const auto output = buffer.subspan(work_area_bytes);
  const auto stream = std::make_unique_for_overwrite<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_ZLIB;
  stream->level = 1;
  stream->level_buf = reinterpret_cast<std::uint8_t*>(buffer.data());
  stream->level_buf_size = work_area_bytes;
  stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(tile.data()));
  stream->avail_in = static_cast<std::uint32_t>(tile.size());
  stream->next_out = reinterpret_cast<std::uint8_t*>(output.data());
  stream->avail_out = static_cast<std::uint32_t>(output.size());
  if (isal_deflate_stateless(stream.get()) != COMP_OK)
    throw std::logic_error("a compressed tile exceeds its buffer");
  return output.first(stream->total_out);
}

/// Whether a sample of `tile` shrinks by a quarter. Most tiles of computed floats do not. A core would save
/// under 100 MB a second by compressing them, which is less than a disk writes.
bool is_compressible(std::span<const std::byte> tile, std::span<std::byte> buffer) {
  constexpr std::size_t part_count = 4;
  constexpr std::size_t part_bytes = 2048;  // Two rows of floats, in case rows repeat.
  std::array<std::byte, part_count * part_bytes> sample;
  if (tile.size() < 2 * sample.size()) return true;
  for (std::size_t i = 0; i < part_count; ++i)
    std::ranges::copy(tile.subspan((2 * i + 1) * tile.size() / (2 * part_count), part_bytes),
                      &sample[i * part_bytes]);
  return 4 * deflate_tile(sample, buffer).size() <= 3 * sample.size();
}

/// Returns a zlib stream in `buffer` that holds `tile` in stored blocks.
std::span<const std::byte> store_tile(std::span<const std::byte> tile, std::span<std::byte> buffer) {
  std::size_t stream_bytes = 0;
  if (CPLZLibDeflate(tile.data(), tile.size(), 0, buffer.data(), buffer.size(), &stream_bytes) == nullptr)
    throw std::logic_error("a stored tile exceeds its buffer");
  return buffer.first(stream_bytes);
}

}  // namespace

TiffTileWriter::TiffTileWriter(const std::string& path, std::string failure) : failure_(std::move(failure)) {
  const GdalErrors errors;
  file_.reset(VSIFOpenL(path.c_str(), "r+b"));
  errors.check(file_ && VSIFSeekL(file_.get(), 0, SEEK_END) == 0, failure_);
  file_bytes_ = VSIFTellL(file_.get());

  // A directory is a count and its entries. An entry is a tag and a type, of 2 bytes each, a count, and the
  // values if they fit, or else their offset.
  const bool is_big_tiff = read_integer(2, 2) == big_tiff_version;
  const std::size_t offset_bytes = is_big_tiff ? 8 : 4;
  const std::size_t entry_count_bytes = is_big_tiff ? 8 : 2;
  const std::uint64_t directory = read_integer(offset_bytes, offset_bytes);
  const std::uint64_t entry_count = read_integer(directory, entry_count_bytes);
  for (std::uint64_t i = 0; i < entry_count; ++i) {
    const std::uint64_t entry = directory + entry_count_bytes + i * (4 + 2 * offset_bytes);
    const std::uint64_t tag = read_integer(entry, 2);
    if (tag != tile_offsets_tag && tag != tile_byte_counts_tag) continue;
    TileField& field = tag == tile_offsets_tag ? tile_offsets_ : tile_byte_counts_;
    const std::uint64_t type = read_integer(entry + 2, 2);
    field.value_bytes = type == short_type ? 2 : type == long_type ? 4 : 8;
    tile_count_ = read_integer(entry + 4, offset_bytes);
    field.file_offset = entry + 4 + offset_bytes;
    if (tile_count_ * field.value_bytes > offset_bytes)
      field.file_offset = read_integer(field.file_offset, offset_bytes);
  }
  errors.check(tile_offsets_.file_offset != 0 && tile_byte_counts_.file_offset != 0, failure_);
}

std::uint64_t TiffTileWriter::read_integer(std::uint64_t file_offset, std::size_t bytes) {
  const GdalErrors errors;
  std::uint64_t value = 0;
  errors.check(
      VSIFSeekL(file_.get(), file_offset, SEEK_SET) == 0 && VSIFReadL(&value, 1, bytes, file_.get()) == bytes,
      failure_);
  return value;
}

void TiffTileWriter::write_at(std::uint64_t file_offset, std::span<const std::byte> bytes) {
  const GdalErrors errors;
  errors.check(VSIFSeekL(file_.get(), file_offset, SEEK_SET) == 0 &&
                   VSIFWriteL(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size(),
               failure_);
}

void TiffTileWriter::append_tiles(std::span<const std::byte> tiles, std::size_t tile_bytes) {
  const std::size_t tile_count = tiles.size() / tile_bytes;
  // Tiles leave the pipeline in order, so tile i can use buffer i modulo this count.
  const std::size_t buffer_count =
      std::min<std::size_t>(tile_count, 2 * std::min(tbb::this_task_arena::max_concurrency(), 16));
  // Incompressible bytes are stored, with 5 more for each 64 KiB.
  const std::size_t buffer_bytes = work_area_bytes + tile_bytes + (tile_bytes / 65536 + 1) * 64;
  buffers_.resize(std::max(buffers_.size(), buffer_count * buffer_bytes));
  std::size_t next_index = 0;
  const auto take_tile = [&](tbb::flow_control& control) {
    if (next_index == tile_count) control.stop();
    return next_index++;
  };
  const auto compress_tile = [&](std::size_t i) {
    const auto tile = tiles.subspan(i * tile_bytes, tile_bytes);
    const auto buffer = std::span(buffers_).subspan(i % buffer_count * buffer_bytes, buffer_bytes);
    return is_compressible(tile, buffer) ? deflate_tile(tile, buffer) : store_tile(tile, buffer);
  };
  using Stream = std::span<const std::byte>;
  const auto write_tile = [&](Stream stream) {
    write_at(file_bytes_, stream);
    tile_offsets_.values.push_back(std::exchange(file_bytes_, file_bytes_ + stream.size()));
    tile_byte_counts_.values.push_back(stream.size());
  };
  tbb::parallel_pipeline(
      buffer_count, tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, take_tile) &
                        tbb::make_filter<std::size_t, Stream>(tbb::filter_mode::parallel, compress_tile) &
                        tbb::make_filter<Stream, void>(tbb::filter_mode::serial_in_order, write_tile));
}

void TiffTileWriter::write_field(const TileField& field) {
  if (field.values.size() != tile_count_) throw std::logic_error(failure_ + ": wrong number of tiles");
  std::vector<std::byte> bytes;
  for (const std::uint64_t& value : field.values) {
    if (std::cmp_greater(std::bit_width(value), 8 * field.value_bytes))
      throw Error(failure_ + ": it is too large for a TIFF", "set " + Message::option("co", "BIGTIFF=YES"));
    bytes.append_range(std::as_bytes(std::span(&value, 1)).first(field.value_bytes));
  }
  write_at(field.file_offset, bytes);
}

void TiffTileWriter::finish() {
  write_field(tile_offsets_);
  write_field(tile_byte_counts_);
  const GdalErrors errors;
  errors.check(VSIFCloseL(file_.release()) == 0, failure_);
}

}  // namespace thalweg
