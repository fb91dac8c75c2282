#include "platform/thread_pool.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>

#include <cmath>
#include <format>
#include <new>

#include "platform/process.hpp"
#include "platform/strings.hpp"
#include "platform/system_info.hpp"
#include "thalweg/error.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif

namespace thalweg {
namespace {

const std::int64_t loading_process_id = get_process_id();

/// Joins oneTBB's workers, so that none holds a lock during a fork and both processes start new ones. That
/// fails while another thread uses oneTBB; the child's parallel work then runs on its calling thread.
[[maybe_unused]] void join_pool_workers() {
  tbb::task_scheduler_handle handle{tbb::attach{}};
  tbb::finalize(handle, std::nothrow);
}

int apply_thread_count_variable() {
  constexpr int max_thread_count = 4096;
  const std::string value = get_environment_variable("THALWEG_NUM_THREADS");
  if (value.empty()) return tbb::info::default_concurrency();
  const double count = parse_number(value).value_or(0);
  if (count < 1 || count > max_thread_count || count != std::floor(count)) {
    throw Error(std::format("THALWEG_NUM_THREADS is \"{}\"", value),
                std::format("set it to an integer from 1 to {}", max_thread_count));
  }
  static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                         static_cast<std::size_t>(count));
  return static_cast<int>(count);
}

}  // namespace

int configure_thread_pool() {
  static const int thread_count = apply_thread_count_variable();
#ifndef _WIN32
  [[maybe_unused]] static const int status = pthread_atfork(join_pool_workers, nullptr, nullptr);
#endif
  return thread_count;
}

const char* get_gdal_thread_option() { return get_process_id() == loading_process_id ? "ALL_CPUS" : "1"; }

}  // namespace thalweg
