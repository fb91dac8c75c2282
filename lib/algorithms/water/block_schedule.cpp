#include "algorithms/water/block_schedule.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <vector>

namespace thalweg {

BlockSchedule::BlockSchedule(const GridContext& context, const Program& program, const Grid<float>& bed,
                             double initial_rate)
    : kernel_(load_kernel(context, program.kernel("schedule_blocks"))), max_rate_(initial_rate) {
  const Device& device = context.device();
  const Shape& shape = context.shape();
  const int pitch = (shape.column_count - 1) / WATER_BLOCK_COLUMNS + 3;
  const std::size_t padded_block_count =
      std::size_t{1} * pitch * ((shape.row_count - 1) / WATER_BLOCK_ROWS + 1 + 2 * BLOCK_ROW_PADDING);

  // A block without data never starts a step, and never limits that of its neighbours.
  std::vector<TickRange> steps(padded_block_count, {-1, std::numeric_limits<std::int32_t>::max()});
  const auto heights = bed.map_for_reading();
  for (int y = 0; y < shape.row_count; ++y) {
    for (int x = 0; x < shape.column_count; ++x) {
      if (!std::isnan(heights[shape.get_index(x, y)]))
        steps[(y / WATER_BLOCK_ROWS + BLOCK_ROW_PADDING) * pitch + x / WATER_BLOCK_COLUMNS + 1] = {};
    }
  }
  std::vector<std::int32_t> blocks;
  for (std::size_t block = 0; block < steps.size(); ++block) {
    if (steps[block].start == 0) blocks.push_back(static_cast<std::int32_t>(block));
  }

  blocks_ = {device, blocks};
  steps_ = {device, steps};
  rates_ = {device,
            std::vector(padded_block_count, std::bit_cast<std::uint32_t>(static_cast<float>(initial_rate)))};
  front_rates_ = {device, std::vector<std::uint32_t>(padded_block_count)};
  for (auto& bits : max_rate_bits_) bits = {device, std::vector<std::uint32_t>{0}};
  // Planes start 5 cache lines apart within a page, so that they do not evict each other.
  constexpr std::int64_t page_size = 1024;
  frame_ = {
      .plane_size = (static_cast<std::int64_t>(shape.padded_cell_count()) / page_size + 1) * page_size + 80,
      .block_pitch = pitch,
      .block_count = static_cast<std::int32_t>(blocks.size()),
      .tick = TICKS_PER_CYCLE};
  launch_ = {.item_counts = {blocks.size() * (device.is_cpu() ? 1 : WATER_BLOCK_COLUMNS), 1},
             .group_size = {128, 1},
             .group_is_hint = true};
}

void BlockSchedule::start_cycle(double start, double end, double min_rate) {
  cycle_start_ = start;
  cycle_end_ = end;
  frame_.min_rate = static_cast<float>(min_rate);
  frame_.tick = 0;
  frame_.tick_seconds = static_cast<float>((end - start) / double{TICKS_PER_CYCLE});
  frame_.max_rate_bits =
      std::bit_cast<std::int32_t>(static_cast<float>(overland_courant / frame_.tick_seconds));
}

void BlockSchedule::start_step() {
  kernel_({.item_counts = {blocks_.size(), 1}, .group_size = {256, 1}, .group_is_hint = true}, frame_,
          blocks_, front_rates_, steps_, rates_, max_rate_bits_[0], max_rate_bits_[1]);
}

double BlockSchedule::finish_step() {
  const auto rate_bits = static_cast<std::int32_t>(max_rate_bits_[0].read_element(0));
  std::swap(max_rate_bits_[0], max_rate_bits_[1]);
  const std::int32_t tick_count = count_step_ticks(frame_, rate_bits);
  if (tick_count == 0) return NAN;
  max_rate_ = std::bit_cast<float>(rate_bits);
  frame_.tick += tick_count;
  return std::lerp(cycle_start_, cycle_end_, frame_.tick / double{TICKS_PER_CYCLE});
}

}  // namespace thalweg
