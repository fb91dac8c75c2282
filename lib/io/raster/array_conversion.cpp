#include "io/raster/array_conversion.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>
#include <limits>
#include <utility>

#include "io/common/gdal_support.hpp"

namespace thalweg {
namespace {

constexpr std::int64_t max_array_dimension = 1 << 30;
/// No machine addresses more bytes, and offsets below this cannot overflow.
constexpr double max_array_bytes = 0x1p56;

/// Validates the view and sets its strides.
void normalize_strides(ArrayView& cells, const std::string& name) {
  const std::int64_t cell_bytes = GDALGetDataTypeSizeBytes(get_gdal_type(cells.type));
  if (cell_bytes == 0) throw Error(std::format("{} has an unknown data type", name), "use a DataType");
  if (std::min(cells.row_count, cells.column_count) < 1 ||
      std::max(cells.row_count, cells.column_count) > max_array_dimension) {
    throw Error(std::format("{} has {} rows and {} columns", name, cells.row_count, cells.column_count),
                std::format("give from 1 to {} of each", max_array_dimension));
  }
  if (cells.data == nullptr) throw Error(std::format("{} has a null data pointer", name));
  const std::array counts{cells.row_count, cells.column_count};
  const std::array contiguous_strides{cells.column_count * cell_bytes, cell_bytes};
  auto strides = cells.strides.value_or(contiguous_strides);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    // NumPy leaves the stride of an axis of length 1 arbitrary.
    if (counts[axis] == 1) strides[axis] = contiguous_strides[axis];
    const double step_bytes = std::abs(static_cast<double>(strides[axis]));
    if ((step_bytes > 0 && step_bytes < static_cast<double>(cell_bytes)) ||
        step_bytes * static_cast<double>(counts[axis]) > max_array_bytes) {
      throw Error(std::format("{} has a stride of {} bytes for {} cells of {} bytes", name, strides[axis],
                              counts[axis], cell_bytes),
                  "check its data type, and give strides in bytes");
    }
  }
  cells.strides = strides;
}

/// Replaces the view with one of a contiguous copy. int8 is widened to int16.
void copy_array_cells(ArrayView& cells, const std::string& name) {
  const DataType type = cells.type == DataType::int8 ? DataType::int16 : cells.type;
  const std::int64_t cell_bytes = GDALGetDataTypeSizeBytes(get_gdal_type(type));
  const std::shared_ptr<void> copy = allocate_cells(cells.row_count, cells.column_count, type, name);
  auto* target = static_cast<std::byte*>(copy.get());
  const auto [row_stride, column_stride] = cells.strides.value();
  for (std::int64_t y = 0; y < cells.row_count; ++y) {
    for (std::int64_t x = 0; x < cells.column_count; ++x, target += cell_bytes) {
      const auto* source = static_cast<const std::int8_t*>(cells.data) + (y * row_stride + x * column_stride);
      if (type == cells.type) {
        std::memcpy(target, source, cell_bytes);
      } else {
        *reinterpret_cast<std::int16_t*>(target) = std::int16_t{*source};
      }
    }
  }
  cells.data = copy.get();
  cells.owner = copy;
  cells.type = type;
  cells.strides = {cells.column_count * cell_bytes, cell_bytes};
}

std::string convert_crs_to_wkt(const std::string& definition, const std::string& name) {
  const GdalErrors errors;
  OGRSpatialReference crs;
  const std::array<const char*, 3> options{"ALLOW_NETWORK_ACCESS=NO", "ALLOW_FILE_ACCESS=NO", nullptr};
  if (crs.SetFromUserInput(definition.c_str(), options.data()) != OGRERR_NONE ||
      (!is_on_globe(&crs) && crs.IsLocal() == 0)) {
    errors.fail(std::format("the crs of {} is not a horizontal CRS", name),
                "give a code such as EPSG:4326, WKT or a PROJ string");
  }
  return export_wkt(&crs);
}

void normalize_georeference(InputArray& array, const std::string& name) {
  if (array.cell_size && array.geotransform)
    throw Error(std::format("{} has both a cell size and a geotransform", name), "give one of them");
  if (!array.crs.empty()) {
    if (!array.geotransform)
      throw Error(std::format("{} has a CRS but no geotransform", name), "give both or neither");
    array.crs = convert_crs_to_wkt(array.crs, name);
  }
  if (array.cell_size) {
    const auto [width, height] = *array.cell_size;
    if (!(width > 0 && height > 0 && std::isnormal(width * height))) {
      throw Error(std::format("{} has a cell size of {} x {}", name, width, height),
                  "give a positive width and height in metres");
    }
    array.geotransform = {0, width, 0, height * static_cast<double>(array.cells.row_count), 0, -height};
  } else if (const auto& affine = array.geotransform) {
    if (!std::isfinite((*affine)[0] + (*affine)[3]) ||
        !std::isnormal((*affine)[1] * (*affine)[5] - (*affine)[2] * (*affine)[4])) {
      throw Error(std::format("the geotransform of {} is not finite, or has a cell size of 0", name),
                  "give its six numbers in GDAL's order");
    }
  }
}

}  // namespace

GDALDataType get_gdal_type(DataType type) {
  constexpr std::array types{GDT_Byte,   GDT_Byte,  GDT_Int16,  GDT_UInt16,  GDT_Int32,
                             GDT_UInt32, GDT_Int64, GDT_UInt64, GDT_Float32, GDT_Float64};
  const auto index = static_cast<std::size_t>(type);
  return index < types.size() ? types[index] : GDT_Unknown;
}

std::shared_ptr<void> allocate_cells(std::int64_t row_count, std::int64_t column_count, DataType type,
                                     const std::string& display_name) {
  const GdalErrors quiet;
  void* cells = VSIMalloc3(row_count, column_count, GDALGetDataTypeSizeBytes(get_gdal_type(type)));
  if (cells == nullptr) {
    throw Error(std::format("there is not enough memory for the {} rows and {} columns of {}", row_count,
                            column_count, display_name),
                "use a file instead of an array");
  }
  return {cells, VSIFree};
}

InputArray normalize_array(InputArray array, const std::string& display_name) {
  normalize_strides(array.cells, display_name);
  normalize_georeference(array, display_name);
  // The MEM driver replaces a stride of 0 with its default, and narrows the column stride to int.
  const auto [row_stride, column_stride] = array.cells.strides.value();
  if (array.cells.type == DataType::int8 || row_stride == 0 || column_stride == 0 ||
      std::abs(column_stride) > std::numeric_limits<int>::max()) {
    copy_array_cells(array.cells, display_name);
  }
  return array;
}

std::string export_wkt(const OGRSpatialReference* crs) {
  if (crs == nullptr) return {};
  const GdalErrors errors;
  char* text = nullptr;
  const std::array<const char*, 2> options{"FORMAT=WKT2_2019", nullptr};
  const OGRErr status = crs->exportToWkt(&text, options.data());
  const std::unique_ptr<char, decltype(&VSIFree)> owner(text, VSIFree);
  if (status != OGRERR_NONE) errors.fail("cannot convert the CRS to WKT");
  return text;
}

}  // namespace thalweg
