#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/plan.hpp"
#include "thalweg/error.hpp"
#include "thalweg/settings.hpp"

namespace thalweg {

/// A device to run a job on, and whether the job runs there in tiles.
struct ExecutionTarget {
  DeviceInfo device;
  bool is_tiled = false;
};

/// Decides whether a job fits in memory, which devices can run it, and how many rows its tiles have.
class MemoryPlan {
 public:
  /// `cached_bytes` are results that are in memory already, and are part of `estimate`. Throws an Error that
  /// states the job's requirement if it cannot run on any device. Makes no OpenCL call.
  MemoryPlan(const Shape& shape, const JobEstimate& estimate, const Settings& settings,
             double cached_bytes = 0);

  /// Returns whether the job needs tiles on every device.
  [[nodiscard]] bool requires_tiles() const { return requires_tiles_; }
  /// Returns false if the built-in CPU device ranks before any GPU, so that none needs to be listed.
  [[nodiscard]] bool may_prefer_gpu() const;
  /// Returns the targets that the `device` option and each device's limits allow, in the order to try
  /// them. Throws an Error if there is none.
  [[nodiscard]] std::vector<ExecutionTarget> list_execution_targets(
      const std::vector<DeviceInfo>& available_devices) const;

  /// Returns the bytes that an untiled job may use for its grids and lists.
  [[nodiscard]] double get_budget_bytes() const;
  /// Returns whether bands can wait in memory for their files while the job continues.
  [[nodiscard]] bool allows_background_writes(const ExecutionTarget& target, std::size_t output_count) const;
  /// Call after a job has exceeded get_budget_bytes(). Throws an Error if it cannot start again in tiles.
  void check_tiling_supported() const;

  /// Returns the bytes that a tiled job may use for one tile, and at other times for the host's lists.
  [[nodiscard]] double get_tile_budget_bytes(const DeviceInfo& device) const;
  /// `worker_count` is 0 without a cluster.
  [[nodiscard]] int choose_tile_row_count(const DeviceInfo& device, int worker_count) const;

 private:
  /// `qualifier` follows the words "of memory" in the message.
  [[noreturn]] void throw_memory_error(double required_bytes, const Message& qualifier) const;
  [[nodiscard]] std::string describe_job() const;
  [[nodiscard]] bool uses_cluster() const;
  /// Returns the cell count of the smallest possible tile, with padding but without a halo.
  /// Whether the memory limit allows the peak of a device other than a CPU.
  [[nodiscard]] bool fits_with_dense_transients() const;
  [[nodiscard]] double get_min_tile_cell_count() const;
  /// Returns the error that names the limit of `device` that the untiled job exceeds, if there is one.
  [[nodiscard]] std::optional<DeviceError> find_exceeded_limit(const DeviceInfo& device) const;

  Shape shape_;
  Cost cost_;
  bool requires_full_grid_;
  const Settings& settings_;
  double limit_bytes_;
  bool requires_tiles_;
};

/// Returns the devices that `choice`, a value of the `device` option, allows, in the order to try them.
/// Throws an Error if there is none.
std::vector<DeviceInfo> rank_devices(std::vector<DeviceInfo> available_devices, const std::string& choice,
                                     const Shape& shape, const Cost& cost);
/// Like rank_devices(), for a tiled job.
std::vector<DeviceInfo> rank_devices_for_tiles(std::vector<DeviceInfo> available_devices,
                                               const std::string& choice);

}  // namespace thalweg
