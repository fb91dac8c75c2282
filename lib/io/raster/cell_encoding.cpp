#include "io/raster/cell_encoding.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

namespace thalweg {
namespace {

/// With `checks_values`, returns whether every valid value is stored exactly and stays valid.
template <bool checks_values>
bool convert_to_encoding(const void* source, Storage source_type, void* target, const CellEncoding& encoding,
                         std::size_t count, std::size_t stride) {
  bool is_exact = true;
  visit_storage_type(source_type, [&]<class Source>(Source) {
    visit_storage_type(encoding.storage, [&]<class Target>(Target) {
      const auto source_nodata = static_cast<Source>(nodata_of(source_type));
      const auto target_nodata = static_cast<Target>(encoding.nodata);
      for (std::size_t i = 0; i < count; ++i) {
        const Source value = static_cast<const Source*>(source)[i * stride];
        const bool is_nodata = value == source_nodata || std::isnan(value);
        const Target converted = is_nodata ? target_nodata : static_cast<Target>(value);
        static_cast<Target*>(target)[i] = converted;
        if constexpr (checks_values) {
          is_exact &= is_nodata || (converted != target_nodata &&
                                    static_cast<double>(converted) == static_cast<double>(value));
        }
      }
    });
  });
  return is_exact;
}

}  // namespace

double nodata_of(Storage storage) {
  if (storage == Storage::byte) return 255;
  if (storage == Storage::int32) return std::numeric_limits<std::int32_t>::lowest();
  return std::numeric_limits<double>::quiet_NaN();
}

bool CellEncoding::is_native_to(Storage product_storage) const {
  return storage == product_storage && (std::isnan(nodata) || nodata == nodata_of(storage));
}

GDALDataType get_gdal_type(Storage storage) {
  constexpr std::array types{GDT_Byte, GDT_Int32, GDT_Float32, GDT_Float64};
  return types.at(static_cast<std::size_t>(storage));
}

std::size_t get_storage_bytes(Storage storage) { return GDALGetDataTypeSizeBytes(get_gdal_type(storage)); }

void convert_values(const void* source, Storage source_type, void* target, Storage target_type,
                    std::size_t count, std::size_t stride) {
  convert_to_encoding<false>(source, source_type, target, CellEncoding::get_native(target_type), count,
                             stride);
}

bool encode_values(const void* source, Storage source_type, void* target, const CellEncoding& encoding,
                   std::size_t count) {
  return convert_to_encoding<true>(source, source_type, target, encoding, count, 1);
}

}  // namespace thalweg
