#include "execution/sweep.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "thalweg/error.hpp"

namespace thalweg::detail {
namespace {

struct SweepTuning {
  std::size_t block_size;  ///< Cells along a side.
  std::size_t group_size;
  std::size_t groups_per_compute_unit;
  std::uint32_t max_visits_per_group;    ///< In a round, of the blocks that were listed before it.
  std::uint32_t extra_visits_per_group;  ///< In a round, of the blocks that it lists itself.
};

constexpr SweepTuning cpu_tuning{1 << SWEEP_CPU_BLOCK_BITS, 1, 1, 256, 4096};
constexpr SweepTuning gpu_tuning{1 << SWEEP_GPU_BLOCK_BITS, 128, 12, 1 << 16, 64};

static_assert(Tiling::row_unit % cpu_tuning.block_size == 0 && Tiling::row_unit % gpu_tuning.block_size == 0);

/// The transients of a slot.
constexpr std::size_t slot_size = std::size_t{SWEEP_CPU_SLOT_PITCH} * SWEEP_CPU_SLOT_PITCH;

/// Like other small buffers, this many slots are outside the memory budget.
constexpr std::size_t min_slot_count = 8;

/// On a GPU without a device fence, fewer listed blocks are left to one work-group, which needs none.
constexpr std::uint32_t min_parallel_block_count = 3;
/// Such a GPU's other rounds are short, so this many are enqueued between two reads of the counters.
constexpr std::uint32_t queued_round_count = 16;

/// One visit to a tile, with its state on the device.
class TileSweep {
 public:
  TileSweep(const GridContext& tile, const SweepVisit& visit, bool uses_slots)
      : tile_(tile),
        device_(tile.device()),
        tuning_(device_.is_cpu() ? cpu_tuning : gpu_tuning),
        block_column_count_(count_blocks(tile.shape().column_count)),
        block_count_(block_column_count_ * count_blocks(tile.shape().interior_row_count())),
        group_count_(std::min(block_count_, tuning_.groups_per_compute_unit * device_.info().compute_units)) {
    // A CPU's queue indexes the cells of all slots with 32 bits. Only a DEM of about 2^24 rows or columns has
    // more.
    if (device_.is_cpu() && block_count_ * slot_size > std::size_t{1} << 32)
      throw Error("the DEM is too long for its width", "clip or resample it");
    list_active_blocks(visit);
    state.inboxes = {device_, block_count_ * SWEEP_INBOX_FACTOR * tuning_.block_size};
    state.inboxes.fill(0);
    if (device_.is_cpu())
      state.queues = Buffer<std::uint32_t>(RawBuffer::allocate_sparse(
          device_, group_count_ * SWEEP_CPU_QUEUE_CAPACITY * sizeof(std::uint32_t)));
    state.started = {device_, std::vector<std::uint8_t>(block_count_ + 2 * block_column_count_)};
    if (uses_slots) {
      allocate_slots(visit.word_count);
    } else {
      allocate_dense(visit.word_count);
    }
    state.counters = {device_, std::vector{counters}};
  }

  /// Runs rounds until no block is listed.
  void run_rounds(const KernelSpec& spec, const Progress& progress, const SweepLauncher& launcher) {
    const Kernel kernel = load_kernel(tile_, spec);
    const Kernel begin_round = load_kernel(tile_, spec.program.kernel("begin_sweep_round"));
    const bool has_device_fence = device_.has_device_fence();
    for (;;) {
      const std::size_t listed_count = counters.listed_count - counters.released_count;
      const std::size_t unscanned_count =
          block_count_ - std::min<std::size_t>(counters.scanned_count, block_count_);
      if (listed_count + unscanned_count == 0) return;
      if (listed_count == 0 && counters.free_slot_count == 0)
        throw MemoryBudgetError("unfinished flow paths");
      auto launched_count = static_cast<std::uint32_t>(
          device_.is_cpu() ? std::min(group_count_, listed_count + unscanned_count) : group_count_);
      if (!has_device_fence && listed_count < min_parallel_block_count) launched_count = 1;
      const bool is_coherent = has_device_fence || launched_count == 1;
      for (std::uint32_t round = 0; round < (is_coherent ? 1 : queued_round_count); ++round) {
        begin_round({{1, 1}, {1, 1}}, state.counters, tuning_.max_visits_per_group * launched_count,
                    is_coherent ? tuning_.extra_visits_per_group * launched_count : 0);
        launcher(kernel, make_launch(kernel, launched_count), state);
      }
      counters = state.counters.read_element(0);
      progress(counters.visited_cell_count / static_cast<double>(tile_.shape().interior_cell_count()));
    }
  }

  /// Computes the outputs from dense transients, and marks the finished cells.
  void finish_blocks(const KernelSpec& spec, const SweepLauncher& launcher) {
    const Kernel kernel = load_kernel(tile_, spec.program.kernel("finish_" + spec.name));
    launcher(kernel, make_launch(kernel, block_count_), state);
    counters = state.counters.read_element(0);
  }

  /// Returns SweepTileResult::activated_superblocks.
  [[nodiscard]] std::vector<std::uint8_t> find_activated_superblocks() const {
    const std::size_t column_count = get_superblock_index(block_column_count_ - 1) + 1;
    std::vector<std::uint8_t> flags(2 * column_count);
    const auto started = state.started.read();
    for (std::size_t x = 0; x < block_column_count_; ++x) {
      flags[get_superblock_index(x)] |= started[x];
      flags[column_count + get_superblock_index(x)] |= started[block_column_count_ + block_count_ + x];
    }
    return flags;
  }

  SweepState state;
  SweepCounters counters{};  ///< As they were last read.

 private:
  [[nodiscard]] std::size_t count_blocks(std::size_t cell_count) const {
    return (cell_count + tuning_.block_size - 1) / tuning_.block_size;
  }

  [[nodiscard]] std::size_t get_superblock_index(std::size_t block) const {
    const std::size_t size = Tiling::row_unit / tuning_.block_size;
    return block / block_column_count_ / size * ((block_column_count_ + size - 1) / size) +
           block % block_column_count_ / size;
  }

  [[nodiscard]] Launch make_launch(const Kernel& kernel, std::size_t group_count) const {
    const std::size_t group_size = std::min(tuning_.group_size, kernel.get_max_group_size());
    return {{group_count * group_size, 1}, {group_size, 1}};
  }

  /// A CPU's blocks are only marked, and the kernel lists them.
  void list_active_blocks(const SweepVisit& visit) {
    // A round does not wrap around the worklist.
    std::vector<std::uint32_t> worklist(
        std::bit_ceil(2 * block_count_ + tuning_.extra_visits_per_group * group_count_));
    std::vector<std::uint32_t> inbox_states(block_count_);
    for (std::uint32_t block = 0; block < block_count_; ++block) {
      if (visit.active_superblocks[get_superblock_index(block)] == 0) continue;
      if (!device_.is_cpu()) worklist[counters.listed_count++] = block + 1;
      inbox_states[block] = SWEEP_LISTED_BY_HOST;
    }
    counters.scanned_count = device_.is_cpu() ? 0 : block_count_;
    counters.is_upward = visit.is_upward ? 1 : 0;
    state.worklist = {device_, worklist};
    state.worklist_mask = worklist.size() - 1;
    state.inbox_states = {device_, inbox_states};
  }

  void allocate_dense(std::size_t word_count) {
    const std::size_t cell_bytes = word_count * sizeof(std::uint64_t);
    counters.free_slot_count = std::numeric_limits<std::int32_t>::max();
    state.pending_counts = {device_, block_count_ * tuning_.block_size * tuning_.block_size};
    state.transients = Buffer<std::uint64_t>(
        RawBuffer(device_, tile_.shape().padded_cell_count() * cell_bytes, tile_.shape().pitch * cell_bytes));
  }

  /// Allocates a slot for each block, or as many as the memory budget allows.
  void allocate_slots(std::size_t word_count) {
    state.margins = {device_, block_count_ * 4 * SWEEP_CPU_SLOT_PITCH * word_count};
    PagePool& pool = *device_.page_pool();
    const std::size_t pending_bytes = tuning_.block_size * tuning_.block_size;
    const std::size_t transient_bytes = slot_size * word_count * sizeof(std::uint64_t);
    // Another thread may meanwhile need a part of the budget.
    const std::size_t max_bytes =
        std::min<std::size_t>(pool.get_unreserved_bytes() / 8 * 7, device_.info().largest_buffer_bytes / 2);
    const std::size_t slot_count =
        std::min(min_slot_count + max_bytes / (pending_bytes + transient_bytes), block_count_);
    counters.slot_count = counters.free_slot_count = static_cast<std::int32_t>(slot_count);
    reservation_ = pool.reserve_bytes((slot_count - std::min(slot_count, min_slot_count)) *
                                      (pending_bytes + transient_bytes));
    state.slots = {device_, std::vector<std::uint32_t>(block_count_ + slot_count)};
    state.pending_counts = RawBuffer::allocate_sparse(device_, slot_count * pending_bytes);
    state.transients =
        Buffer<std::uint64_t>(RawBuffer::allocate_sparse(device_, slot_count * transient_bytes));
  }

  const GridContext& tile_;
  const Device& device_;
  const SweepTuning& tuning_;
  std::size_t block_column_count_;
  std::size_t block_count_;
  std::size_t group_count_;
  std::shared_ptr<void> reservation_;
};

}  // namespace

SweepTileResult sweep_tile(const GridContext& tile, const KernelSpec& spec, const SweepVisit& visit,
                           const Grid<std::uint8_t>& epochs, const Grid<std::uint8_t>& successors,
                           const Progress& progress, const SweepLauncher& launcher) {
  const bool uses_slots = tile.device().is_cpu() && epochs.empty();
  TileSweep sweep(tile, visit, uses_slots);
  restore_frontier(tile, spec.program, visit.frontier, sweep.state.transients, visit.word_count);
  sweep.run_rounds(spec, progress, launcher);
  if (!uses_slots) sweep.finish_blocks(spec, launcher);
  SweepTileResult result{sweep.find_activated_superblocks(), sweep.counters.visited_cell_count,
                         std::uint64_t{sweep.counters.total[1]} << 32 | sweep.counters.total[0]};
  if (!epochs.empty()) {
    result.frontier = list_frontier(tile, spec.program, successors, epochs, visit.epoch,
                                    std::move(sweep.state.transients), visit.word_count);
  }
  return result;
}

}  // namespace thalweg::detail
