#include "execution/sweep_activity.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <stdexcept>

namespace thalweg::detail {
namespace {

constexpr int superblock_size = Tiling::row_unit;

std::size_t count_superblocks(int cell_count) {
  return (static_cast<std::size_t>(cell_count) + superblock_size - 1) / superblock_size;
}

/// Whether more cells have successors in the row above than in the row below, in a sample of about 32 rows.
bool flows_mostly_upward(const Grid<std::uint8_t>& successors) {
  const Shape& shape = successors.shape();
  std::vector<std::uint8_t> row(shape.column_count);
  std::int64_t upward_excess = 0;
  for (int y = superblock_size; y < shape.row_count; y += std::max(superblock_size, shape.row_count / 32)) {
    successors.read(row, shape.get_index(0, y));
    for (const auto mask : row) upward_excess += std::popcount(mask & 0xe0U) - std::popcount(mask & 0x0eU);
  }
  return upward_excess > 0;
}

}  // namespace

SweepActivity::SweepActivity(const GridContext& context, Program program, const SweepOrder& order,
                             int word_count)
    : context_(context),
      program_(std::move(program)),
      superblock_column_count_(count_superblocks(context.shape().column_count)),
      active_superblocks_(superblock_column_count_ * count_superblocks(context.shape().row_count), 1),
      word_count_(word_count),
      frontier_(context, word_count) {
  passes_.starts_upward =
      (context.device().is_cpu() || context.tiling() != nullptr) && flows_mostly_upward(order.successors);
  if (context.tiling() == nullptr) return;
  epochs_ = context.make_grid<std::uint8_t>(0);
  passes_.strip_row_count = context.tiling()->cluster ? 2 * superblock_size : superblock_size;
}

template <class Self>
auto SweepActivity::get_flags(this Self& self, int top, int bottom) {
  const std::size_t row_size = self.superblock_column_count_;
  return std::span(self.active_superblocks_)
      .subspan(count_superblocks(top) * row_size,
               (count_superblocks(bottom) - count_superblocks(top)) * row_size);
}

bool SweepActivity::is_active(RowRange rows) const {
  return std::ranges::contains(get_flags(rows.top, rows.bottom), 1);
}

void SweepActivity::begin_visits() {
  if (++epoch_ <= 255) return;
  for_each_cell(context_, program_.kernel("reset_epochs"), read_write(epochs_));
  epoch_ = 2;
}

SweepVisit SweepActivity::plan_visit(RowRange tile) const {
  return {std::ranges::to<std::vector>(get_flags(tile.top, tile.bottom)), epoch_, passes_.starts_upward,
          word_count_, frontier_.load_items(tile)};
}

void SweepActivity::apply_results() {
  for (const auto& [tile, result] : results_) std::ranges::fill(get_flags(tile.top, tile.bottom), 0);
  for (const auto& [tile, result] : std::exchange(results_, {})) {
    for (std::size_t x = 0; x < superblock_column_count_; ++x) {
      if (result.activated_superblocks[x] != 0) get_flags(tile.top - superblock_size, tile.top)[x] = 1;
      if (result.activated_superblocks[superblock_column_count_ + x] != 0)
        get_flags(tile.bottom, tile.bottom + 1)[x] = 1;
    }
  }
}

void SweepActivity::check_complete() const {
  if (finished_cell_count_ != context_.shape().cell_count())
    throw std::logic_error("the flow field has a cycle");
}

void SweepActivity::record_result(RowRange tile, SweepTileResult result) {
  finished_cell_count_ += result.finished_cell_count;
  total_ += result.total;
  frontier_.replace_items(tile, std::exchange(result.frontier, {}));
  results_.emplace_back(tile, std::move(result));
}

Progress SweepActivity::get_tile_progress(const Progress& sweep_progress, RowRange tile) const {
  const Shape& shape = context_.shape();
  const double finished_fraction =
      static_cast<double>(finished_cell_count_) / static_cast<double>(shape.cell_count());
  return make_subrange_progress(sweep_progress, finished_fraction,
                                finished_fraction + 1.0 * (tile.bottom - tile.top) / shape.row_count);
}

}  // namespace thalweg::detail
