#include "presentation/image.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <mutex>

#include "io/common/gdal_support.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

float get_sample_position(int sample_count, int step, double cell) {
  return static_cast<float>(std::clamp((cell - 0.5) / step, 0.0, sample_count - 1.0));
}

/// Returns a dataset that aliases the caller's pixel-interleaved `bytes`.
GDALDatasetUniquePtr wrap_pixels(const Viewport& viewport, void* bytes, int band_count) {
  GDALDatasetUniquePtr view(
      find_driver_by_name("MEM")->Create("", viewport.width, viewport.height, 0, GDT_Byte, nullptr));
  for (int band = 0; band < band_count; ++band) {
    CPLStringList options;
    options.SetNameValue("DATAPOINTER",
                         std::to_string(reinterpret_cast<std::uintptr_t>(bytes) + band).c_str());
    options.SetNameValue("PIXELOFFSET", std::to_string(band_count).c_str());
    view->AddBand(GDT_Byte, options.List());
  }
  return view;
}

std::string encode_image(GDALDataset& image, const std::string& driver_name, const char* option_list) {
  GDALDriver* driver = find_driver_by_name(driver_name.c_str());
  if (driver == nullptr)
    throw Error(std::format("this GDAL has no {} driver, which the report needs", driver_name));
  const std::string name = CPLSPrintf("/vsimem/thalweg-picture-%p/picture", static_cast<void*>(&image));
  CPLStringList options(CSLTokenizeString(option_list));
  const GdalErrors errors;
  const bool succeeded = GDALDatasetUniquePtr(driver->CreateCopy(name.c_str(), &image, FALSE, options.List(),
                                                                 nullptr, nullptr)) != nullptr;
  vsi_l_offset size = 0;
  const GByte* bytes = VSIGetMemFileBuffer(name.c_str(), &size, FALSE);
  std::string content(bytes, bytes + size);
  VSIRmdirRecursive(name.substr(0, name.rfind('/')).c_str());
  errors.check(succeeded, "cannot encode an image for the report");
  return content;
}

}  // namespace

Viewport::Viewport(const FinishedMap& map, int max_side) {
  const Shape& shape = map.dem.shape();
  const double width_metres = static_cast<double>(shape.column_count) * map.terrain.spacing.dx;
  const double height_metres = static_cast<double>(shape.row_count) * map.terrain.spacing.dy;
  const double pixels_per_metre = max_side / std::max(width_metres, height_metres);
  width = std::max(1, static_cast<int>(std::lround(width_metres * pixels_per_metre)));
  height = std::max(1, static_cast<int>(std::lround(height_metres * pixels_per_metre)));
  pixels_per_column = static_cast<double>(width) / shape.column_count;
  pixels_per_row = static_cast<double>(height) / shape.row_count;
}

float Viewport::get_preview_column(const Preview& preview, int x) const {
  return get_sample_position(preview.column_count, preview.step, (x + 0.5) / pixels_per_column);
}

float Viewport::get_preview_row(const Preview& preview, int y) const {
  return get_sample_position(preview.row_count, preview.step, (y + 0.5) / pixels_per_row);
}

std::string encode_png(const Viewport& viewport, std::vector<std::uint8_t> indices,
                       const std::vector<Colour>& palette,
                       const std::map<std::string, std::string>& metadata) {
  GDALColorTable table;
  const auto round_component = [](float value) { return static_cast<short>(std::lround(value)); };
  for (const Colour& colour : palette) {
    const GDALColorEntry entry{round_component(colour.red), round_component(colour.green),
                               round_component(colour.blue), round_component(colour.alpha)};
    table.SetColorEntry(table.GetColorEntryCount(), &entry);
  }
  const GDALDatasetUniquePtr image = wrap_pixels(viewport, indices.data(), 1);
  image->GetRasterBand(1)->SetColorTable(&table);
  for (const auto& [key, value] : metadata) image->SetMetadataItem(key.c_str(), value.c_str());
  return encode_image(*image, "PNG", "ZLEVEL=1 WRITE_METADATA_AS_TEXT=YES");
}

std::string encode_jpeg(const Viewport& viewport, std::vector<std::array<std::uint8_t, 3>> colours) {
  // GDAL's JPEG driver builds its list of options on first use, without a lock.
  static std::mutex jpeg_mutex;
  const std::scoped_lock lock(jpeg_mutex);
  return encode_image(*wrap_pixels(viewport, colours.data(), 3), "JPEG", "QUALITY=88");
}

}  // namespace thalweg
