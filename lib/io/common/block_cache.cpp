#include "io/common/block_cache.hpp"

#include <gdal.h>

#include <algorithm>
#include <mutex>
#include <set>

namespace thalweg {
namespace {

/// The limits that are alive in this process. All sizes are in bytes.
class BlockCacheLimits {
 public:
  static BlockCacheLimits& get_instance() {
    static BlockCacheLimits instance;
    return instance;
  }

  void add_limit(std::int64_t max_bytes) {
    const std::scoped_lock lock(mutex_);
    limits_.insert(max_bytes);
    update_cache_size();
  }

  void remove_limit(std::int64_t max_bytes) {
    const std::scoped_lock lock(mutex_);
    limits_.erase(limits_.find(max_bytes));
    update_cache_size();
  }

 private:
  void update_cache_size() {
    // A size that this class did not apply is the host's, which may change it while a job runs.
    if (const std::int64_t current_bytes = GDALGetCacheMax64(); current_bytes != applied_bytes_)
      host_bytes_ = current_bytes;
    applied_bytes_ = limits_.empty() ? host_bytes_ : std::min(host_bytes_, *limits_.begin());
    GDALSetCacheMax64(applied_bytes_);
  }

  std::mutex mutex_;
  std::multiset<std::int64_t> limits_;
  std::int64_t host_bytes_ = 0;
  std::int64_t applied_bytes_ = -1;
};

}  // namespace

// The upper bound keeps an infinite `max_bytes` representable.
BlockCacheLimit::BlockCacheLimit(double max_bytes)
    : max_bytes_(static_cast<std::int64_t>(std::clamp(max_bytes, 0.0, 0x1p62))) {
  BlockCacheLimits::get_instance().add_limit(max_bytes_);
}

BlockCacheLimit::~BlockCacheLimit() { BlockCacheLimits::get_instance().remove_limit(max_bytes_); }

}  // namespace thalweg
