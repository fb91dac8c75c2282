#pragma once

#include <cpl_spawn.h>

#include <memory>
#include <string>

#include "execution/tiling.hpp"

namespace thalweg {

/// A dask.distributed cluster, reached through dask_driver.py in a child process.
class DaskCluster final : public Cluster {
 public:
  /// Throws an Error if Python, Dask or the scheduler is unavailable, or if their versions differ.
  /// `device_choice` is the workers' value of the `device` option.
  DaskCluster(const std::string& address, const std::filesystem::path& scratch_directory,
              const std::string& device_choice);

  /// Returns the number of workers at construction. Workers may join and leave afterwards.
  [[nodiscard]] int get_worker_count() const { return worker_count_; }
  void run(const std::vector<std::filesystem::path>& task_paths,
           const std::function<void()>& heartbeat) override;

 private:
  [[nodiscard]] std::string read_line() const;
  /// Returns the driver's next reply, skipping any other output. Throws an Error if the reply is one.
  [[nodiscard]] std::string read_reply() const;

  std::string python_command_;
  std::shared_ptr<CPLSpawnedProcess> driver_;
  int worker_count_ = 0;
};

}  // namespace thalweg
