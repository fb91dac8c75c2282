#include <filesystem>
#include <random>
#include <span>

#include "engine/files.hpp"
#include "io/common/gdal_support.hpp"
#include "io/raster/tiff_tile_writer.hpp"

namespace thalweg::testing {
namespace {

using Words = std::vector<std::uint32_t>;

constexpr std::size_t tile_cell_count = 256 * 256;

/// Returns tiles that are incompressible, constant and repetitive, in turn.
Words generate_tiles(int tile_count) {
  Words words(tile_count * tile_cell_count);
  std::mt19937 generator(1);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::size_t kind = i / tile_cell_count % 3;
    words[i] = kind == 0 ? generator() : kind == 1 ? 7 : i % 300;
  }
  return words;
}

TEST(TiffTileWriter, WritesTilesThatGdalReads) {
  const TemporaryDirectory directory;
  const std::string path = directory.get_path("tiles.tif");
  // The offsets of one tile fit in their directory entry, as do the byte counts of two in a BigTIFF.
  for (const char* big_tiff_option : {"BIGTIFF=NO", "BIGTIFF=YES"}) {
    for (const int band_count : {1, 2, 3}) {
      std::array<const char*, 6> options{"TILED=YES",       "COMPRESS=DEFLATE", "SPARSE_OK=YES",
                                         "INTERLEAVE=BAND", big_tiff_option,    nullptr};
      GDALClose(GDALCreate(find_driver_by_name("GTiff"), path.c_str(), 256, 256, band_count, GDT_UInt32,
                           options.data()));
      const Words words = generate_tiles(band_count);
      TiffTileWriter writer(path, "cannot write tiles.tif");
      writer.append_tiles(std::as_bytes(std::span(words)), 4 * tile_cell_count);
      writer.finish();
      EXPECT_LT(std::filesystem::file_size(path), 1.2 * 4 * tile_cell_count);

      Words restored(words.size());
      ASSERT_EQ(open_dataset(path, GDAL_OF_RASTER)
                    ->RasterIO(GF_Read, 0, 0, 256, 256, restored.data(), 256, 256, GDT_UInt32, band_count,
                               nullptr, 0, 0, 0, nullptr),
                CE_None);
      EXPECT_TRUE(restored == words) << big_tiff_option << ", " << band_count << " bands";
    }
  }
}

TEST(TiffTileWriter, CompressesOnlyTilesThatShrinkByAQuarter) {
  const TemporaryDirectory directory;
  const std::string path = directory.get_path("tile.tif");
  const auto measure_size_ratio = [&](std::uint32_t byte_mask) {
    std::array<const char*, 4> options{"TILED=YES", "COMPRESS=DEFLATE", "SPARSE_OK=YES", nullptr};
    GDALClose(
        GDALCreate(find_driver_by_name("GTiff"), path.c_str(), 256, 256, 1, GDT_UInt32, options.data()));
    Words words = generate_tiles(1);
    for (std::uint32_t& word : words) word &= byte_mask * 0x01010101;
    TiffTileWriter writer(path, "cannot write tile.tif");
    writer.append_tiles(std::as_bytes(std::span(words)), 4 * tile_cell_count);
    writer.finish();
    return static_cast<double>(std::filesystem::file_size(path)) / (4 * tile_cell_count);
  };
  // With the stream's own tables, 6 random bits in each byte save slightly less than a quarter.
  EXPECT_NEAR(measure_size_ratio(63), 1, 0.01);
  EXPECT_NEAR(measure_size_ratio(31), 0.625, 0.01);
}

TEST(TiffTileWriter, RejectsATruncatedFile) {
  const TemporaryDirectory directory;
  const std::string path = directory.write_file("truncated.tif", "II*");
  expect_error([&] { TiffTileWriter(path, "cannot write truncated.tif"); }, "cannot write truncated.tif");
}

}  // namespace
}  // namespace thalweg::testing
