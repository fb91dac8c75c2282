#include "cache.hpp"

#include <cpl_multiproc.h>
#include <gdal_priv.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <format>
#include <list>
#include <utility>

#include "features.hpp"
#include "input_stamp.hpp"
#include "thalweg/memory.hpp"

namespace thalweg::gdal {

struct CachedJob {
  CachedJob(std::string dem_name, Settings job_settings)
      : dem(std::move(dem_name)), settings(std::move(job_settings)), job(dem, settings) {}

  const std::string dem;
  Settings settings;
  std::mutex mutex;  ///< Guards `job`.
  Job job;
  std::atomic<std::size_t> stage_bytes = 0;  ///< 0 during a computation, when no stage can be freed.
};

namespace {

/// Each job holds open files and an OpenCL context, however small its DEM.
constexpr std::size_t max_job_count = 8;
/// An upper bound for the cached stages of a whole map.
constexpr double stage_bytes_per_cell = 80;

double get_cache_limit_bytes() {
  const char* megabytes = CPLGetConfigOption("THALWEG_CACHE_MB", nullptr);
  if (megabytes == nullptr) return usable_memory() / 4;
  if (CPLGetValueType(megabytes) == CPL_VALUE_STRING || CPLAtof(megabytes) < 0) {
    throw Error(std::format("THALWEG_CACHE_MB takes a number of megabytes, not \"{}\"", megabytes));
  }
  return CPLAtof(megabytes) * (1 << 20);
}

/// The DEM and the options.
using JobKey = std::pair<std::string, Settings::Values>;
/// A product, and whether it is requested as features.
using ResultKey = std::pair<const Product*, bool>;

class Cache {
 public:
  /// Returns the job with the same `key` and input `stamp`, or else inserts and returns `new_job`.
  std::shared_ptr<CachedJob> find_or_insert_job(const JobKey& key, const std::string& stamp,
                                                std::shared_ptr<CachedJob> new_job) {
    const std::scoped_lock lock(mutex_);
    // Forked processes share the positions of open files, so they cannot read through an inherited job.
    if (std::exchange(process_id_, CPLGetCurrentProcessID()) != CPLGetCurrentProcessID())
      abandoned_.splice(abandoned_.end(), entries_);
    entries_.remove_if([&](const CacheEntry& entry) { return entry.key == key && entry.stamp != stamp; });
    const auto position = std::ranges::find(entries_, key, &CacheEntry::key);
    if (position == entries_.end()) {
      entries_.push_back({key, stamp, std::move(new_job)});
    } else {
      entries_.splice(entries_.end(), entries_, position);
    }
    return entries_.back().cached_job;
  }

  std::shared_ptr<Result> find_result(const std::shared_ptr<CachedJob>& cached_job,
                                      const ResultKey& result_key) {
    const std::scoped_lock lock(mutex_);
    const auto entry = std::ranges::find(entries_, cached_job, &CacheEntry::cached_job);
    if (entry == entries_.end()) return nullptr;
    const auto position = std::ranges::find(entry->results, result_key, &CachedResult::result_key);
    if (position == entry->results.end()) return nullptr;
    entry->results.splice(entry->results.end(), entry->results, position);
    return position->result;
  }

  void add_result(const std::shared_ptr<CachedJob>& cached_job, const ResultKey& result_key,
                  std::shared_ptr<Result> result) {
    const std::scoped_lock lock(mutex_);
    const auto entry = std::ranges::find(entries_, cached_job, &CacheEntry::cached_job);
    if (entry != entries_.end()) entry->results.push_back({result_key, std::move(result)});
  }

  void erase_job(const CachedJob& cached_job) {
    const std::scoped_lock lock(mutex_);
    entries_.remove_if([&](const CacheEntry& entry) { return entry.cached_job.get() == &cached_job; });
  }

  /// Evicts down to `limit_bytes`, least recently used first. Stages are evicted before results, which are
  /// smaller and serve a dataset that is opened again.
  void trim(double limit_bytes) {
    const std::scoped_lock lock(mutex_);
    while (entries_.size() > max_job_count) entries_.pop_front();
    for (const CacheEntry& entry : entries_) {
      if (entry.cached_job->stage_bytes == 0 || count_bytes() <= limit_bytes) continue;
      if (const std::unique_lock job_lock(entry.cached_job->mutex, std::try_to_lock); job_lock) {
        entry.cached_job->job.keep_stages(false);
        entry.cached_job->stage_bytes = 0;
      }
    }
    for (CacheEntry& entry : entries_) {
      while (!entry.results.empty() && count_bytes() > limit_bytes) entry.results.pop_front();
    }
  }

  void abandon() {
    const std::scoped_lock lock(mutex_);
    abandoned_.splice(abandoned_.end(), entries_);
  }

 private:
  struct CachedResult {
    ResultKey result_key;
    std::shared_ptr<Result> result;
  };
  struct CacheEntry {
    JobKey key;
    std::string stamp;
    std::shared_ptr<CachedJob> cached_job;
    std::list<CachedResult> results;
  };

  [[nodiscard]] double count_bytes() const {
    std::size_t total = 0;
    for (const CacheEntry& entry : entries_) {
      total += entry.cached_job->stage_bytes;
      for (const CachedResult& cached_result : entry.results) total += cached_result.result->bytes;
    }
    return static_cast<double>(total);
  }

  std::mutex mutex_;
  int process_id_ = CPLGetCurrentProcessID();
  std::list<CacheEntry> entries_;    ///< The most recently used is last.
  std::list<CacheEntry> abandoned_;  ///< Never freed; see abandon_cache().
};

Cache& get_cache() {
  static auto* const leaked_cache = new Cache;
  return *leaked_cache;
}

std::shared_ptr<Result> wrap_raster(std::shared_ptr<GDALDataset> raster) {
  auto result = std::make_shared<Result>();
  result->bytes = static_cast<std::size_t>(raster->GetRasterXSize()) * raster->GetRasterYSize() *
                  raster->GetRasterCount() *
                  GDALGetDataTypeSizeBytes(raster->GetRasterBand(1)->GetRasterDataType());
  result->raster = std::move(raster);
  return result;
}

/// Keeping stages raises peak memory, so a job that is large or has a memory limit does not keep them.
bool can_keep_stages(const CachedJob& cached_job, double limit_bytes) {
  const GDALDatasetUniquePtr dem(GDALDataset::Open(cached_job.dem.c_str(), GDAL_OF_RASTER));
  return dem && !cached_job.settings.values().contains("memory") &&
         stage_bytes_per_cell * dem->GetRasterXSize() * dem->GetRasterYSize() <= limit_bytes;
}

std::shared_ptr<Result> compute_result(CachedJob& cached_job, const ResultKey& result_key,
                                       const HostProgress& progress_callback, bool keep_stages) {
  const std::string& name = result_key.first->name;
  const std::size_t cached_stage_bytes = cached_job.stage_bytes.exchange(0);
  CPLDebug("THALWEG", "computing %s %s", name.c_str(),
           cached_stage_bytes > 0 ? "from kept stages" : "afresh");
  const HostWatcher host(progress_callback);
  cached_job.job.watch(host.create_watcher());
  cached_job.job.keep_stages(keep_stages);
  std::shared_ptr<Result> result;
  try {
    // Without isolation, a thread that holds this job's mutex could steal an outer task that waits for it.
    tbb::this_task_arena::isolate([&] {
      result = result_key.second ? extract_features(cached_job.job.features(name))
                                 : wrap_raster(cached_job.job.raster(name));
    });
  } catch (const Cancelled&) {
    cached_job.stage_bytes = cached_job.job.kept_bytes();
    throw;
  } catch (...) {
    get_cache().erase_job(cached_job);
    throw;
  }
  cached_job.stage_bytes = cached_job.job.kept_bytes();
  host.report_notices();
  return result;
}

}  // namespace

Request::Request(const Connection& connection)
    : connection_(connection.with_absolute_paths()),
      settings_(connection_.create_settings()),
      stamp_at_opening_(file_stamp(connection_.dem)) {
  settings_.check({connection_.product});
  opened_job_ = std::make_shared<CachedJob>(connection_.dem, settings_);
}

std::shared_ptr<GDALDataset> Request::create_metadata_dataset() const {
  return opened_job_->job.outline(product().name);
}

std::shared_ptr<Result> Request::get_or_compute_result(bool as_vector,
                                                       const HostProgress& progress_callback) {
  const double limit_bytes = get_cache_limit_bytes();
  const ResultKey result_key{connection_.product, as_vector};
  if (opened_job_ && file_stamp(connection_.dem) != stamp_at_opening_) {
    // The name now refers to another file, and only the original handle can read the DEM.
    const CPLConfigOptionSetter single_threaded_reading("GDAL_NUM_THREADS", "1", false);
    return compute_result(*opened_job_, result_key, progress_callback, false);
  }
  auto cached_job = opened_job_ ? std::exchange(opened_job_, nullptr)
                                : std::make_shared<CachedJob>(connection_.dem, settings_);
  const auto stamp = get_input_stamp(connection_, cached_job->job);
  if (!stamp) return compute_result(*cached_job, result_key, progress_callback, false);

  cached_job = get_cache().find_or_insert_job({connection_.dem, settings_.values()}, *stamp, cached_job);
  auto result = get_cache().find_result(cached_job, result_key);
  if (!result) {
    const std::scoped_lock lock(cached_job->mutex);
    result = get_cache().find_result(cached_job, result_key);
    if (!result) {
      result = compute_result(*cached_job, result_key, progress_callback,
                              can_keep_stages(*cached_job, limit_bytes));
      get_cache().add_result(cached_job, result_key, result);
    }
  }
  get_cache().trim(limit_bytes);
  return result;
}

void abandon_cache() { get_cache().abandon(); }

}  // namespace thalweg::gdal
