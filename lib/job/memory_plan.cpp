#include "job/memory_plan.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <tuple>

#include "device/device.hpp"
#include "execution/tiling.hpp"
#include "platform/machine_memory.hpp"
#include "platform/strings.hpp"
#include "products/common_options.hpp"

namespace thalweg {
namespace {

/// With more cells, a cell's area would have fewer than 11 bits in the sweep's fixed-point sums.
constexpr double max_cell_count = 0x1p37;
/// The limit on columns and on rows, which keeps the smallest tile below max_resident_cell_count.
constexpr int max_dimension = 1 << 22;
/// Some kernels index the cells on the device with 32 bits.
constexpr double max_resident_cell_count = 0x1p31;
constexpr double max_tile_cell_count = 0x1p28;

/// The memory of the libraries, the OpenCL compiler and the file buffers.
constexpr double fixed_bytes = 160 << 20;
/// The host memory that the driver of a GPU or an accelerator adds.
constexpr double gpu_driver_bytes = 200 << 20;
/// The size of all grids of a tile in the sweep of lengths, which needs the most.
constexpr double tile_bytes_per_cell = 40;
/// The size of the largest single grid of a tile.
constexpr double tile_grid_bytes_per_cell = 32;
/// A tile may use this fraction of a device's limits, which leaves enough for its halo.
constexpr double tile_device_fraction = 0.5;
/// A tile may use this fraction of the memory above fixed_bytes. The remainder is for GDAL's block cache and
/// for the lists that stay in memory.
constexpr double tile_memory_fraction = 0.7;
constexpr double min_tile_budget_bytes = 16 << 20;

/// The time to create a GPU's context and load its programs.
constexpr double gpu_startup_seconds = 0.4;

Message describe_untiled_products() {
  return "water, rays and " + Message::option("method", "trace") + " cannot work in tiles";
}

/// Returns the memory of the machine or the container, less what other programs use.
double get_default_memory_limit(double cached_bytes) {
  const MemoryLimits memory = get_machine_memory();
  return std::min(memory.total_bytes, memory.available_bytes + cached_bytes);
}

/// Returns the cell count of the largest tile, without its halo, that the limits of `device` allow.
double get_max_tile_cell_count(const DeviceInfo& device) {
  return std::min(
      {tile_device_fraction * static_cast<double>(device.memory_bytes) / tile_bytes_per_cell,
       tile_device_fraction * static_cast<double>(device.largest_buffer_bytes) / tile_grid_bytes_per_cell,
       max_tile_cell_count});
}

/// Returns whether `cpu` would finish the job before a GPU had started.
bool is_short_job(const DeviceInfo& cpu, const Shape& shape, const Cost& cost) {
  return static_cast<double>(shape.cell_count()) * cost.nanoseconds_per_cell * 1e-9 / cpu.compute_units <
         gpu_startup_seconds;
}

}  // namespace

MemoryPlan::MemoryPlan(const Shape& shape, const JobEstimate& estimate, const Settings& settings,
                       double cached_bytes)
    : shape_(shape),
      cost_(estimate.cost),
      requires_full_grid_(estimate.requires_full_grid),
      settings_(settings),
      limit_bytes_(parse_bytes(get_option_value(settings, memory_option))
                       .value_or(get_default_memory_limit(cached_bytes))) {
  const auto padded_cell_count = static_cast<double>(shape.padded_cell_count());
  // A job that cannot start again in tiles must fit on any terrain.
  const double saving_bytes_per_cell = requires_full_grid_ ? 0 : estimate.sparse_saving_bytes_per_cell;
  const double untiled_bytes =
      padded_cell_count * (cost_.peak_bytes_per_cell - saving_bytes_per_cell) + fixed_bytes;
  const bool are_tiles_requested = uses_cluster() || !get_option_value(settings, tile_rows_option).empty();
  requires_tiles_ =
      are_tiles_requested || untiled_bytes > limit_bytes_ || padded_cell_count >= max_resident_cell_count;
  if (!requires_tiles_) return;

  if (requires_full_grid_) {
    if (untiled_bytes > limit_bytes_)
      throw_memory_error(untiled_bytes, ", as " + describe_untiled_products());
    if (are_tiles_requested) {
      throw Error(describe_untiled_products(), "omit " + Message::option("tile-rows") + " and " +
                                                   Message::option("scheduler") + ", or those products");
    }
    throw Error(
        describe_untiled_products() + ", and " + describe_job() + " is past their limit of 2^31 cells",
        "clip or resample the DEM");
  }
  if (static_cast<double>(shape.cell_count()) > max_cell_count ||
      std::max(shape.column_count, shape.row_count) > max_dimension) {
    throw Error(describe_job() + " is past the limit of 2^37 cells, or of 2^22 columns or rows",
                "clip or resample the DEM");
  }
  const double tiled_bytes =
      fixed_bytes +
      std::max(min_tile_budget_bytes, get_min_tile_cell_count() * tile_bytes_per_cell) / tile_memory_fraction;
  if (tiled_bytes > limit_bytes_)
    throw_memory_error(std::min(tiled_bytes, untiled_bytes),
                       untiled_bytes < tiled_bytes ? "" : " even in tiles");
}

std::string MemoryPlan::describe_job() const {
  return std::format("this job on {} x {} cells", shape_.column_count, shape_.row_count);
}

bool MemoryPlan::fits_with_dense_transients() const {
  return static_cast<double>(shape_.padded_cell_count()) * cost_.peak_bytes_per_cell <= get_budget_bytes();
}

bool MemoryPlan::uses_cluster() const { return !get_option_value(settings_, scheduler_option).empty(); }

double MemoryPlan::get_min_tile_cell_count() const {
  return static_cast<double>(std::min(Tiling::row_unit * (uses_cluster() ? 2 : 1), shape_.row_count)) *
         shape_.pitch;
}

void MemoryPlan::throw_memory_error(double required_bytes, const Message& qualifier) const {
  const Message limit_source = get_option_value(settings_, memory_option).empty()
                                   ? Message("this machine has ")
                                   : Message::option("memory") + " allows ";
  throw Error(std::format("{} needs about {} of memory", describe_job(), format_bytes(required_bytes)) +
                  qualifier + ", and " + limit_source + format_bytes(limit_bytes_),
              "clip or resample the DEM, or increase " + Message::option("memory"));
}

std::optional<DeviceError> MemoryPlan::find_exceeded_limit(const DeviceInfo& device) const {
  const auto padded_cell_count = static_cast<double>(shape_.padded_cell_count());
  const double required_bytes = padded_cell_count * cost_.peak_bytes_per_cell;
  const double grid_bytes = padded_cell_count * cost_.largest_grid_bytes_per_cell;
  const Message remedy = "clip or resample the DEM, or choose another " + Message::option("device");
  // A CPU device uses the host's memory, which the constructor has checked.
  if (const auto memory_bytes = static_cast<double>(device.memory_bytes);
      !device.is_cpu && required_bytes > memory_bytes) {
    return DeviceError(std::format("{} has {} of memory and the job needs about {}", device.name,
                                   format_bytes(memory_bytes), format_bytes(required_bytes)),
                       remedy);
  }
  // CL_DEVICE_MAX_MEM_ALLOC_SIZE is often a quarter of the device's memory.
  if (const auto max_grid_bytes = static_cast<double>(device.largest_buffer_bytes);
      grid_bytes > max_grid_bytes) {
    return DeviceError(std::format("{} allows {} of memory for one grid and the job needs {}", device.name,
                                   format_bytes(max_grid_bytes), format_bytes(grid_bytes)),
                       remedy);
  }
  return std::nullopt;
}

bool MemoryPlan::may_prefer_gpu() const {
  return !requires_tiles_ && fits_with_dense_transients() &&
         !is_short_job(describe_builtin_device(), shape_, cost_);
}

std::vector<ExecutionTarget> MemoryPlan::list_execution_targets(
    const std::vector<DeviceInfo>& available_devices) const {
  const std::string choice = get_option_value(settings_, device_option);
  const auto ranked_devices = rank_devices(available_devices, choice, shape_, cost_);
  const auto fits_untiled = [&](const DeviceInfo& device) {
    return !requires_tiles_ && (device.is_cpu || fits_with_dense_transients()) &&
           !find_exceeded_limit(device);
  };
  std::vector<ExecutionTarget> candidates;
  for (const DeviceInfo& device : ranked_devices) {
    if (fits_untiled(device)) candidates.push_back({device, false});
  }
  // A device that cannot hold the smallest tile of every product comes last. It may still hold this job's,
  // and otherwise the allocation throws a DeviceError.
  auto tile_devices = rank_devices_for_tiles(available_devices, choice);
  std::ranges::stable_partition(tile_devices, [&](const DeviceInfo& device) {
    return get_min_tile_cell_count() <= get_max_tile_cell_count(device);
  });
  for (const DeviceInfo& device : tile_devices) {
    if (!requires_full_grid_ && !fits_untiled(device)) candidates.push_back({device, true});
  }
  if (candidates.empty()) throw find_exceeded_limit(ranked_devices.back()).value();
  return candidates;
}

double MemoryPlan::get_budget_bytes() const { return limit_bytes_ - fixed_bytes; }

bool MemoryPlan::allows_background_writes(const ExecutionTarget& target, std::size_t output_count) const {
  if (target.is_tiled) return uses_cluster();
  // A slow disk could leave a band of every output waiting. The margin is for lists of pits and channels.
  const double bytes_per_cell =
      2 * cost_.peak_bytes_per_cell + sizeof(float) * static_cast<double>(output_count);
  const double memory_bytes = static_cast<double>(shape_.padded_cell_count()) * bytes_per_cell;
  return memory_bytes <= std::min(get_budget_bytes(), static_cast<double>(target.device.memory_bytes));
}

void MemoryPlan::check_tiling_supported() const {
  if (!requires_full_grid_) return;
  throw Error(std::format("this job's pits and channels need more than {} of memory, and ",
                          format_bytes(limit_bytes_)) +
                  describe_untiled_products(),
              "compute those products in a separate job, or increase " + Message::option("memory"));
}

double MemoryPlan::get_tile_budget_bytes(const DeviceInfo& device) const {
  return std::max(min_tile_budget_bytes,
                  tile_memory_fraction * (get_budget_bytes() - (device.is_cpu ? 0 : gpu_driver_bytes)));
}

int MemoryPlan::choose_tile_row_count(const DeviceInfo& device, int worker_count) const {
  const double row_unit = Tiling::row_unit * (worker_count > 0 ? 2 : 1);
  const double cell_count =
      std::min(get_tile_budget_bytes(device) / tile_bytes_per_cell, get_max_tile_cell_count(device));
  const auto requested_row_count = parse_number(get_option_value(settings_, tile_rows_option));
  // With two tiles for each worker, workers of different speeds still finish at about the same time.
  const double target_row_count =
      requested_row_count.value_or(shape_.row_count / std::max(2.0 * worker_count, 1.0));
  const double unit_count =
      std::min(std::floor(cell_count / shape_.pitch / row_unit), std::ceil(target_row_count / row_unit));
  const auto max_row_count = static_cast<int>(row_unit * std::max(1.0, unit_count));
  if (requested_row_count || worker_count < 2) return max_row_count;

  // Smaller tiles may leave fewer workers idle in the last round.
  const auto count_busiest_worker_rows = [&](int row_count) {
    return ((shape_.row_count - 1) / row_count / worker_count + 1) * row_count;
  };
  int best_row_count = max_row_count;
  for (int row_count = max_row_count; 2 * row_count > max_row_count;
       row_count -= static_cast<int>(row_unit)) {
    if (count_busiest_worker_rows(row_count) < 0.95 * count_busiest_worker_rows(best_row_count))
      best_row_count = row_count;
  }
  return best_row_count;
}

std::vector<DeviceInfo> rank_devices(std::vector<DeviceInfo> available_devices, const std::string& choice,
                                     const Shape& shape, const Cost& cost) {
  // An accelerator ranks as a GPU, because it has the same startup cost and runs the same kernel schedules.
  enum Tier { cpu_for_short_job, discrete_gpu, integrated_gpu, cpu_for_long_job };
  const auto get_sort_key = [&](const DeviceInfo& device) {
    Tier tier = device.shares_host_memory ? integrated_gpu : discrete_gpu;
    if (device.is_cpu) tier = is_short_job(device, shape, cost) ? cpu_for_short_job : cpu_for_long_job;
    return std::tuple(tier, -static_cast<double>(device.memory_bytes), device.index);
  };
  std::ranges::sort(available_devices, {}, get_sort_key);
  if (choice == "auto") return available_devices;
  const auto chosen_device = std::ranges::find_if(available_devices, [&](const DeviceInfo& device) {
    return choice == (device.is_cpu ? "cpu" : "gpu") || parse_number(choice) == device.index;
  });
  if (chosen_device == available_devices.end()) {
    throw Error(Message::option("device", choice) + " matches no device",
                "choose one that \"thalweg devices\" lists");
  }
  return {*chosen_device};
}

// An empty job ranks the CPU first. It maps the scratch files, while a GPU must copy each tile in both
// directions.
std::vector<DeviceInfo> rank_devices_for_tiles(std::vector<DeviceInfo> available_devices,
                                               const std::string& choice) {
  return rank_devices(std::move(available_devices), choice, {}, {});
}

}  // namespace thalweg
