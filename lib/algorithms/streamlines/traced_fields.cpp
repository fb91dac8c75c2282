#include "algorithms/streamlines/traced_fields.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <limits>
#include <numeric>

#include "algorithms/streamlines/trace_parameters.h"
#include "execution/cells.hpp"

namespace thalweg {
namespace {

/// The sums of cells and of link skips share one 32-bit index range.
constexpr double max_traced_cell_count = 0x1p31;
// A particle adds less than 2^22 to the first sum. To the second it adds its length in fractions of a cell,
// which are coarser for larger particle counts. So no 64-bit sum can overflow within this limit.
constexpr double max_particle_count = 0x1p38;
/// In cells. Lengths are floats, which stop increasing before this value.
constexpr double max_line_length = 0x1p26;
/// The integer amount that each particle of the largest cell adds, without and with weights.
constexpr double unweighted_amount = 0x1p18;
constexpr double weighted_amount = 0x1p42;

constexpr int seed_block_size = 1 << SEED_BLOCK_BITS;

/// How a queue worker stores its particles; see kernels/algorithms/streamlines/traced_fields.cl.
struct WorkerLayout {
  std::uint32_t group_size;
  std::uint32_t packet_size;
  std::uint32_t packet_count;
  std::uint32_t table_bits;

  static WorkerLayout for_group_size(std::uint32_t group_size) {
    return group_size > 1 ? WorkerLayout{group_size, 1, 2, 11} : WorkerLayout{1, 16, 4, 16};
  }

  [[nodiscard]] std::uint32_t get_bundle_size() const { return group_size * packet_size * packet_count; }
  [[nodiscard]] std::string format_defines() const {
    return std::format("-DPACKET_SIZE={} -DPACKET_COUNT={} -DTABLE_BITS={}", packet_size, packet_count,
                       table_bits) +
           (group_size > 1 ? std::format(" -DQUEUE_WORK_GROUP={}", group_size) : "");
  }
};

using EncodedStep = std::array<std::uint32_t, 2>;
using SumPair = std::array<std::uint64_t, 2>;

/// Returns the step of the lattice (k, k x step mod n) with the largest minimum distance between points.
int find_lattice_step(int n) {
  int best = 1;
  int best_distance2 = 0;
  for (int step = 1; step <= n / 2; ++step) {
    if (std::gcd(step, n) != 1) continue;
    int min_distance2 = n * n;
    for (int k = 1; k * k < min_distance2; ++k) {
      const int row_offset = std::min(k * step % n, n - k * step % n);
      min_distance2 = std::min(min_distance2, k * k + row_offset * row_offset);
    }
    if (min_distance2 > best_distance2) std::tie(best, best_distance2) = std::pair{step, min_distance2};
  }
  return best;
}

TraceParameters make_trace_parameters(const TracingSettings& settings, const Shape& shape) {
  const auto step = static_cast<std::uint32_t>(find_lattice_step(settings.seeds_per_cell));
  const auto count = static_cast<std::uint32_t>(settings.seeds_per_cell);
  // With 2 x offset = step - 1 (mod count), the lattice is symmetric about the cell's centre.
  return {
      .seeds_per_cell = count,
      .lattice_step = step,
      .lattice_offset = (step % 2 == 1 ? step - 1 : step - 1 + count) / 2,
      .random_seed = settings.jitter > 0 ? settings.random_seed : 0,
      .first_skip_index = static_cast<std::uint32_t>(shape.padded_cell_count()),
      .jitter = static_cast<float>(settings.jitter),
      .max_length = static_cast<float>(settings.max_length.value_or(std::numeric_limits<double>::infinity())),
      .amount_scale = 1,
      .length_scale = 0};
}

/// Traces every cell's particles through a field, and sums their visits to each cell.
class ParticleCounter {
 public:
  ParticleCounter(const TracingField& tracing_field, const TracingSettings& settings, Grid<float> weights)
      : field_(tracing_field.field),
        weights_(std::move(weights)),
        schedule_(settings.schedule.value_or(get_tracing_schedule(field_.context.device()))),
        has_jitter_(settings.jitter > 0) {
    check_traceable(shape(), settings.seeds_per_cell);
    select_program();
    steps_ = field_.context.make_grid<EncodedStep>({});
    for_each_cell(field_.context, program_.kernel("encode_steps"), field_.context.spacings(), field_.flow,
                  tracing_field.height, tracing_field.uphill ? -1.0F : 1.0F, read_write(steps_));
  }

  /// Traces the particles, and then runs the kernel `final_kernel` on every cell with the sums and `results`.
  template <class... Results>
  void count_particles(const TraceParameters& parameters, const Progress& progress,
                       const std::string& final_kernel, const Results&... results) const {
    const GridContext& context = field_.context;
    const bool has_global_tables = schedule_.group_size == 1;
    const auto count_blocks = [](int cells) {
      return static_cast<std::uint64_t>(cells + seed_block_size - 1) / seed_block_size;
    };
    const std::uint64_t bundle_count = count_blocks(shape().column_count) * count_blocks(shape().row_count) *
                                       seed_block_size * seed_block_size * parameters.seeds_per_cell /
                                       layout_.get_bundle_size();
    const std::size_t entry_count =
        has_global_tables
            ? std::size_t{schedule_.get_worker_count(context.device(), bundle_count)} << layout_.table_bits
            : 0;
    const Buffer<SumPair> tables(context.device(), entry_count);
    tables.fill({});
    const Buffer<SumPair> sums(context.device(), 2 * shape().padded_cell_count());
    sums.fill({});
    Queue(context.device(), bundle_count, schedule_)
        .run(get_kernel("count_particles"), progress, shape(), parameters, context.spacings(), field_.flow,
             steps_, weights_, tables, sums);
    if (has_global_tables)
      get_kernel("flush_tables")(Device::make_linear_launch(entry_count),
                                 static_cast<std::uint32_t>(entry_count), tables, sums);
    for_each_cell(context, program_.kernel("distribute_link_skips"), parameters, context.spacings(),
                  field_.flow, steps_, read_write(sums));
    for_each_cell(context, program_.kernel(final_kernel), parameters, context.spacings(), field_.flow, sums,
                  results...);
  }

 private:
  /// Sets the layout and the program for the largest work-group size, up to the schedule's, that the device
  /// accepts. The limit depends on the compiled kernel, and the size is a compile-time constant of it. A
  /// work-group's table takes 24 KB of local memory, and OpenCL guarantees 32 KB.
  void select_program() {
    if (!field_.context.device().supports_barriers()) schedule_.group_size = 1;
    for (;; schedule_.group_size /= 2) {
      layout_ = WorkerLayout::for_group_size(schedule_.group_size);
      program_ = {"algorithms/streamlines/traced_fields.cl",
                  std::format("{} -DHAS_JITTER={:d}", layout_.format_defines(), has_jitter_)};
      if (schedule_.group_size == 1 ||
          schedule_.group_size <= get_kernel("count_particles").get_max_group_size())
        return;
    }
  }

  [[nodiscard]] const Shape& shape() const { return field_.context.shape(); }
  [[nodiscard]] Kernel get_kernel(const std::string& name) const {
    return load_kernel(field_.context, program_.kernel(name));
  }

  FlowField field_;
  Grid<float> weights_;
  QueueSchedule schedule_;
  bool has_jitter_;
  WorkerLayout layout_{};
  Program program_;
  Grid<EncodedStep> steps_;
};

/// Returns the maximum positive weight and the minimum negative weight, each 0 if there is none.
std::array<float, 2> find_extreme_weights(const Grid<float>& weights) {
  const Shape& shape = weights.shape();
  const auto cells = weights.map_for_reading();
  std::array<float, 2> extremes{};
  for (int y = 0; y < shape.row_count; ++y) {
    for (const float weight : cells.subspan(shape.get_index(0, y), shape.column_count)) {
      extremes = {std::max(extremes[0], weight), std::min(extremes[1], weight)};
    }
  }
  return extremes;
}

}  // namespace

QueueSchedule get_tracing_schedule(const Device& device) {
  const auto units = static_cast<std::uint32_t>(device.info().compute_units);
  // Each worker on a CPU has a 1 MB table, so there are few of them.
  return device.is_cpu() ? QueueSchedule{.worker_count = 2 * units}
                         : QueueSchedule{.worker_count = 8 * units, .group_size = 256};
}

void check_traceable(const Shape& shape, int seeds_per_cell) {
  if (static_cast<double>(shape.padded_cell_count()) > max_traced_cell_count ||
      static_cast<double>(shape.cell_count()) * seeds_per_cell > max_particle_count) {
    throw ParticleLimitError(std::format("tracing supports at most 2 billion cells and 270 billion "
                                         "particles, and the DEM has {} cells with {} seeds each",
                                         shape.cell_count(), seeds_per_cell),
                             "use fewer seeds per cell, clip the DEM or use the sweep");
  }
}

TracedFields trace_fields(const TracingField& tracing_field, const TracingSettings& settings,
                          const Progress& progress) {
  const GridContext& context = tracing_field.field.context;
  const double area = context.get_max_cell_area();
  const double particle_count = static_cast<double>(context.shape().cell_count()) * settings.seeds_per_cell;
  const double length_units_per_cell = std::min(64.0, 0x1p64 / max_line_length / particle_count);
  TraceParameters parameters = make_trace_parameters(settings, context.shape());
  parameters.amount_scale = static_cast<float>(unweighted_amount / area);
  parameters.length_scale = static_cast<float>(length_units_per_cell / std::sqrt(area) / unweighted_amount);

  const ParticleCounter counter(tracing_field, settings, {});
  TracedFields fields{context.make_grid(NAN), context.make_grid(NAN)};
  counter.count_particles(parameters, progress, "convert_sums_to_fields", read_write(fields.area),
                          read_write(fields.mean_length));
  return fields;
}

Grid<float> trace_weights(const TracingField& tracing_field, const Grid<float>& weights,
                          const TracingSettings& settings, const Progress& progress) {
  const GridContext& context = tracing_field.field.context;
  auto [max_weight, min_weight] = find_extreme_weights(weights);
  if (!std::isfinite(max_weight - min_weight)) throw Error("a weight is infinite", "set it to nodata");
  const ParticleCounter counter(tracing_field, settings, weights);
  auto area = context.make_grid(0.0F);
  const auto add_weights = [&](double extreme, const Progress& pass_progress) {
    TraceParameters parameters = make_trace_parameters(settings, context.shape());
    parameters.amount_scale = static_cast<float>(
        std::clamp(weighted_amount / (extreme * context.get_max_cell_area()), -1e30, 1e30));
    counter.count_particles(parameters, pass_progress, "add_weighted_sums", weights, read_write(area));
  };
  add_weights(max_weight, make_subrange_progress(progress, 0, min_weight < 0 ? 0.5 : 1));
  if (min_weight < 0) add_weights(min_weight, make_subrange_progress(progress, 0.5, 1));
  return area;
}

}  // namespace thalweg
