#pragma once

#include <cpl_vsi.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace thalweg {

/// Compresses tiles, and appends them to a TIFF that GDAL created without any and has
/// closed. GDAL has no call that takes a compressed tile. Every method throws an Error with the cause
/// `failure` if the file cannot be read or written.
class TiffTileWriter {
 public:
  /// The file at `path` must be in the host's byte order, with DEFLATE compression and no predictor.
  TiffTileWriter(const std::string& path, std::string failure);

  /// Appends the next tiles in the file's order, compressing on all cores. `tiles` holds `tile_bytes` for
  /// each.
  void append_tiles(std::span<const std::byte> tiles, std::size_t tile_bytes);

  /// Records the tiles in the file's directory, and closes it.
  void finish();

 private:
  /// An array in the directory, with an integer for each tile.
  struct TileField {
    std::uint64_t file_offset = 0;
    std::size_t value_bytes = 0;
    std::vector<std::uint64_t> values;
  };

  std::uint64_t read_integer(std::uint64_t file_offset, std::size_t bytes);
  void write_at(std::uint64_t file_offset, std::span<const std::byte> bytes);
  void write_field(const TileField& field);

  std::string failure_;
  std::unique_ptr<VSILFILE, decltype(&VSIFCloseL)> file_{nullptr, VSIFCloseL};
  std::uint64_t file_bytes_ = 0;
  std::size_t tile_count_ = 0;
  TileField tile_offsets_;
  TileField tile_byte_counts_;
  std::vector<std::byte> buffers_;  ///< For the compressed tiles that are not yet written.
};

}  // namespace thalweg
