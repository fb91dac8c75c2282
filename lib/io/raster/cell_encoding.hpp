#pragma once

#include <gdal.h>

#include <cstddef>
#include <cstdint>

#include "thalweg/catalogue.hpp"

namespace thalweg {

/// The data type and nodata value with which a file stores a product's cells.
struct CellEncoding {
  Storage storage = Storage::float32;
  double nodata = 0;

  /// Returns the product's own encoding, with nodata_of(storage).
  static CellEncoding get_native(Storage storage) { return {storage, nodata_of(storage)}; }
  [[nodiscard]] bool is_native_to(Storage product_storage) const;
};

/// Calls `visitor` with a value of the C++ type that corresponds to `storage`.
template <class Visitor>
void visit_storage_type(Storage storage, const Visitor& visitor) {
  switch (storage) {
    case Storage::byte:
      return visitor(std::uint8_t{});
    case Storage::int32:
      return visitor(std::int32_t{});
    case Storage::float64:
      return visitor(double{});
    default:
      return visitor(float{});
  }
}

GDALDataType get_gdal_type(Storage storage);
std::size_t get_storage_bytes(Storage storage);

/// Converts `count` values, read at every `stride`-th index of `source`, and maps nodata to nodata.
void convert_values(const void* source, Storage source_type, void* target, Storage target_type,
                    std::size_t count, std::size_t stride = 1);

/// Converts `count` values to `encoding`. Returns false if a value is rounded or equals `encoding.nodata`.
[[nodiscard]] bool encode_values(const void* source, Storage source_type, void* target,
                                 const CellEncoding& encoding, std::size_t count);

}  // namespace thalweg
