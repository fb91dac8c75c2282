#pragma once

#include <array>
#include <cstdint>

#include "algorithms/water/overland_types.h"
#include "algorithms/water/solver.hpp"

namespace thalweg {

/// The Courant number of overland flow. Smoothing with weight w lowers the stability limit from 1 to
/// sqrt(1 - 4 w), which is 0.917 for the weight in momentum.cl.
constexpr double overland_courant = 0.9;

/// The local time steps of overland flow, which kernels/algorithms/water/blocks.cl describes. A step of the
/// simulation is the time from one block's update to the next of any block.
class BlockSchedule {
 public:
  /// Schedules the blocks in which `bed` has data. All start at `initial_rate`.
  BlockSchedule(const GridContext& context, const Program& program, const Grid<float>& bed,
                double initial_rate);

  /// Starts a cycle from `start` to `end`, in seconds. No block's rate is below `min_rate`.
  void start_cycle(double start, double end, double min_rate);
  /// Starts a step in each block that is due.
  void start_step();
  /// Returns the time at which the next block is due, or NaN if a block needs a step of less than a tick.
  double finish_step();

  [[nodiscard]] bool is_synchronised() const { return frame_.tick == TICKS_PER_CYCLE; }
  [[nodiscard]] double get_cycle_start() const { return cycle_start_; }
  /// The greatest rate in the last step, in 1/s.
  [[nodiscard]] double get_max_rate() const { return max_rate_; }
  /// The launch of a kernel that begins with DECLARE_BLOCK.
  [[nodiscard]] const Launch& get_launch() const { return launch_; }

  // The arguments of kernels.
  [[nodiscard]] const StepFrame& frame() const { return frame_; }
  [[nodiscard]] const Buffer<std::int32_t>& blocks() const { return blocks_; }
  [[nodiscard]] const Buffer<TickRange>& steps() const { return steps_; }
  [[nodiscard]] const Buffer<std::uint32_t>& rates() const { return rates_; }
  [[nodiscard]] const Buffer<std::uint32_t>& front_rates() const { return front_rates_; }

 private:
  Kernel kernel_;
  Launch launch_;
  StepFrame frame_{};
  Buffer<std::int32_t> blocks_;
  Buffer<TickRange> steps_;
  Buffer<std::uint32_t> rates_;
  Buffer<std::uint32_t> front_rates_;
  std::array<Buffer<std::uint32_t>, 2> max_rate_bits_;  ///< For this step and the next.
  double cycle_start_ = 0;
  double cycle_end_ = 0;
  double max_rate_;
};

}  // namespace thalweg
