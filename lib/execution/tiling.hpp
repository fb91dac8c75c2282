#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

namespace thalweg {

/// Other processes that share the scratch directory, and run tasks with serve_task().
class Cluster {
 public:
  Cluster() = default;
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  virtual ~Cluster() = default;

  /// Returns when each task file has been served at least once. Calls `heartbeat` while it waits.
  virtual void run(const std::vector<std::filesystem::path>& tasks,
                   const std::function<void()>& heartbeat) = 0;
};

/// How a job that does not fit in memory is divided. Its grids are file-backed, and reach the device one tile
/// at a time.
struct Tiling {
  /// Tiles start at multiples of this many rows, which the blocks of every kernel divide. On a cluster they
  /// start at multiples of twice this, which is a page boundary in every grid: NFS writes whole pages.
  static constexpr int row_unit = 128;

  int tile_row_count = row_unit;
  std::shared_ptr<Cluster> cluster;  ///< Null to run every task in this process.
  /// Called between tiles. It cancels the job by throwing.
  std::function<void()> heartbeat = [] {};
};

}  // namespace thalweg
