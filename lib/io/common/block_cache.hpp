#pragma once

#include <cstdint>

namespace thalweg {

/// Caps GDAL's raster block cache, which the whole process shares, until this object is destroyed.
/// Limits may overlap in any order and on any threads: the smallest applies, and the last one to be destroyed
/// restores the host's cache size.
class BlockCacheLimit {
 public:
  /// Never raises the cache size above the host's.
  explicit BlockCacheLimit(double max_bytes);
  BlockCacheLimit(const BlockCacheLimit&) = delete;
  BlockCacheLimit& operator=(const BlockCacheLimit&) = delete;
  ~BlockCacheLimit();

 private:
  std::int64_t max_bytes_;
};

}  // namespace thalweg
