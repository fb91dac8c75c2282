#pragma once

namespace thalweg {

/// Returns the number of threads that parallel work is divided among: THALWEG_NUM_THREADS if that is set, and
/// otherwise the cores that this process may use. The first call applies that variable to oneTBB, and makes
/// its pool safe across fork().
int configure_thread_pool();

/// Returns the value for GDAL's NUM_THREADS options: "ALL_CPUS", or "1" in a fork of the process that loaded
/// the library, where GDAL would wait for threads of its pool that no longer exist.
const char* get_gdal_thread_option();

}  // namespace thalweg
