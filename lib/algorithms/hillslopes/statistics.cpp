#include "algorithms/hillslopes/statistics.hpp"

#include <tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "algorithms/landscape_program.hpp"
#include "platform/parallel.hpp"

namespace thalweg {
namespace {

constexpr double no_estimate = std::numeric_limits<double>::quiet_NaN();

// Sums are fixed-point integers, so that they do not depend on how the rows are divided among threads.
constexpr double units_per_metre = 64;
constexpr double units_per_cell = 256;

struct WeightedSum {
  std::int64_t weight = 0;
  std::int64_t length = 0;

  WeightedSum& operator+=(const WeightedSum& other) {
    weight += other.weight;
    length += other.length;
    return *this;
  }
  [[nodiscard]] double get_mean() const {
    return weight > 0 ? static_cast<double>(length) / static_cast<double>(weight) / units_per_metre
                      : no_estimate;
  }
};

/// A weighted histogram with bins 0.1 % wide, indexed by the leading bits of a float between 2^-8 and 2^24.
class Histogram {
 public:
  void add(float value, std::int64_t weight) { bins_[get_bin_index(value)] += weight; }
  void add(const Histogram& other) { std::ranges::transform(bins_, other.bins_, bins_.begin(), std::plus{}); }

  [[nodiscard]] double get_fraction_below(double value) const {
    return sum_weights_before(get_bin_index(static_cast<float>(value))) / sum_weights_before(bin_count);
  }

  [[nodiscard]] double get_quantile(double fraction) const {
    double remaining_weight = fraction * sum_weights_before(bin_count);
    for (std::uint32_t i = 0; i < bin_count; ++i) {
      remaining_weight -= static_cast<double>(bins_[i]);
      if (bins_[i] > 0 && remaining_weight <= 0)
        return std::bit_cast<float>(min_bits + (i << shift) + (1U << (shift - 1)));
    }
    return no_estimate;
  }
  [[nodiscard]] std::vector<double> get_quartiles() const {
    return {get_quantile(0.25), get_quantile(0.5), get_quantile(0.75)};
  }

 private:
  static constexpr int shift = 13;
  static constexpr std::uint32_t min_bits = std::bit_cast<std::uint32_t>(0x1p-8F);
  static constexpr std::uint32_t bin_count = 32 << (23 - shift);

  static std::uint32_t get_bin_index(float value) {
    return std::min((std::bit_cast<std::uint32_t>(std::max(value, 0x1p-8F)) - min_bits) >> shift,
                    bin_count - 1);
  }
  [[nodiscard]] double sum_weights_before(std::uint32_t end) const {
    return static_cast<double>(std::accumulate(bins_.begin(), bins_.begin() + end, std::int64_t{0}));
  }

  std::vector<std::int64_t> bins_ = std::vector<std::int64_t>(bin_count);
};

/// The sums of one thread. `sectors` is indexed by the result of the kernel compute_aspect_sectors.
struct LengthTotals {
  Histogram histogram;
  std::array<WeightedSum, 17> sectors{};

  void add(const LengthTotals& other) {
    histogram.add(other.histogram);
    for (std::size_t i = 0; i < sectors.size(); ++i) sectors[i] += other.sectors[i];
  }
};

/// For each flank, the sums of its north-facing and south-facing cells.
using FlankSums = SpillableVector<std::array<WeightedSum, 2>>;

/// Adds to the FlankSums that threads share, with one atomic update for each run of cells with the same sum.
class FlankSumWriter {
 public:
  explicit FlankSumWriter(const FlankSums& flanks) : flanks_(flanks) {}

  void add(std::size_t flank, int side, const WeightedSum& sum) {
    if (flank != flank_ || side != side_) flush();
    flank_ = flank;
    side_ = side;
    pending_ += sum;
  }
  void flush() {
    if (pending_.weight == 0) return;
    WeightedSum& shared = flanks_[flank_][side_];
    std::atomic_ref(shared.weight).fetch_add(pending_.weight, std::memory_order_relaxed);
    std::atomic_ref(shared.length).fetch_add(pending_.length, std::memory_order_relaxed);
    pending_ = {};
  }

 private:
  const FlankSums& flanks_;
  std::size_t flank_ = 0;
  int side_ = 0;
  WeightedSum pending_;
};

/// The 97.5 % point of Student's t: exact for 1 and 2 degrees of freedom, then Fisher's series.
double get_student_t(double degrees_of_freedom) {
  if (degrees_of_freedom < 3) return degrees_of_freedom < 2 ? 12.706 : 4.303;
  return 1.95996 +
         (2.37227 + (2.8225 + 2.55585 / degrees_of_freedom) / degrees_of_freedom) / degrees_of_freedom;
}

/// Sets the north-south difference. Its interval comes from the cluster-robust variance of a difference
/// between two ratio estimators, with the flanks as clusters.
void compare_north_and_south(const FlankSums& flanks, LengthStatistics& statistics) {
  std::array<WeightedSum, 2> totals{};
  std::array<int, 2> counts{};
  for (const auto& flank : flanks) {
    for (const int side : {0, 1}) {
      totals[side] += flank[side];
      counts[side] += flank[side].weight > 0 ? 1 : 0;
    }
    statistics.flank_count += flank[0].weight + flank[1].weight > 0 ? 1 : 0;
  }
  statistics.north_minus_south = totals[0].get_mean() - totals[1].get_mean();
  statistics.confidence_interval = {no_estimate, no_estimate};
  if (std::ranges::min(counts) < 2) return;
  double variance = 0;
  for (const auto& flank : flanks) {
    const auto get_influence = [&](int side) {
      if (flank[side].weight == 0) return 0.0;
      return (flank[side].get_mean() - totals[side].get_mean()) * static_cast<double>(flank[side].weight) /
             static_cast<double>(totals[side].weight);
    };
    variance += std::pow(get_influence(0) - get_influence(1), 2);
  }
  const auto sample_count = static_cast<double>(statistics.flank_count);
  const double margin =
      get_student_t(sample_count - 1) * std::sqrt(variance * sample_count / (sample_count - 1));
  statistics.confidence_interval = {statistics.north_minus_south - margin,
                                    statistics.north_minus_south + margin};
}

/// Sets about 20 bins of a round width, up to the 99th percentile.
void set_bins(const Histogram& histogram, LengthStatistics& statistics) {
  const double max_length = histogram.get_quantile(0.99);
  if (std::isnan(max_length)) return;
  const double decade = std::pow(10, std::floor(std::log10(max_length / 15)));
  const double width = decade * (max_length / 15 < 2 * decade ? 1 : max_length / 15 < 5 * decade ? 2 : 5);
  statistics.bin_edges = {0};
  for (int i = 1; statistics.bin_edges.back() <= max_length; ++i) {
    statistics.bin_fractions.push_back(histogram.get_fraction_below(i * width) -
                                       histogram.get_fraction_below(statistics.bin_edges.back()));
    statistics.bin_edges.push_back(i * width);
  }
}

/// For each target, the index of its flank in FlankSums; a left bank adds 1. After the reaches' flanks, one
/// holds the land that drains to sinks, and one for each water body the land that drains to it and meets no
/// channel.
Buffer<std::uint32_t> make_flank_table(const Network& network, const DrainageTargets& targets) {
  const auto get_right_flank = [&](std::size_t i) -> std::uint32_t {
    return 2 * network.reaches[network.cells[i].reach].basin;
  };
  return targets.make_table<std::uint32_t>(
      network.context, network.cells.size(), get_right_flank, [&](std::size_t j) -> std::uint32_t {
        const ShoreCell& shore = targets.shores[j];
        return shore.channel_target > 0
                   ? get_right_flank(shore.channel_target / 2 - 1) + shore.channel_target % 2
                   : 2 * network.reaches.size() + shore.water_body_id;
      });
}

}  // namespace

LengthStatistics compute_length_statistics(const FlowField& field, const Network& network,
                                           const DrainageTargets& targets, const Grid<float>& lengths,
                                           double azimuth_of_up) {
  const GridContext& context = field.context;
  const Shape& shape = context.shape();
  const double up_angle = azimuth_of_up * std::numbers::pi / 180;
  const auto sectors =
      compute_grid<std::uint8_t>(context, landscape_kernel("compute_aspect_sectors"), context.spacings(),
                                 field.flow, static_cast<float>(std::cos(up_angle)),
                                 static_cast<float>(std::sin(up_angle)))
          .map_for_reading();
  const auto all_lengths = lengths.map_for_reading();
  const auto all_targets = targets.target.map_for_reading();
  const auto flank_indices = make_flank_table(network, targets).map_for_reading();
  const double units_per_area = units_per_cell / context.get_central_spacing().area;

  LengthTotals total;
  const auto flanks = context.make_vector<std::array<WeightedSum, 2>>(2 * network.reaches.size() +
                                                                      network.water.bodies.size() + 1);
  tbb::enumerable_thread_specific<LengthTotals> thread_totals(total);
  parallel_for_each(shape.row_count, [&](std::int64_t row) {
    LengthTotals& row_totals = thread_totals.local();
    const auto y = static_cast<int>(row);
    const auto get_row = [&](const auto& cells) {
      return cells.subspan(shape.get_index(0, y), shape.column_count);
    };
    const auto [length, sector, target] =
        std::tuple(get_row(all_lengths), get_row(sectors), get_row(all_targets));
    FlankSumWriter writer(flanks);
    for (int x = 0; x < shape.column_count; ++x) {
      if (std::isnan(length[x])) continue;
      const auto weight = static_cast<std::int64_t>(context.get_spacing(x, y).area * units_per_area);
      const WeightedSum sum{weight, weight * static_cast<std::int64_t>(length[x] * units_per_metre)};
      row_totals.histogram.add(length[x], weight);
      row_totals.sectors[sector[x]] += sum;
      const int quarter = (sector[x] + 2) / 4 % 4;
      if (quarter % 2 == 0 && sector[x] < 16) {
        writer.add(flank_indices[target[x] / 2] + target[x] % 2, quarter / 2, sum);
      }
    }
    writer.flush();
  });
  for (const LengthTotals& row_totals : thread_totals) total.add(row_totals);

  LengthStatistics statistics{.quartiles = total.histogram.get_quartiles()};
  set_bins(total.histogram, statistics);
  WeightedSum all_aspects;
  for (int i = 0; i < 16; ++i) all_aspects += total.sectors[i];
  for (int i = 0; i < 16; i += 2) {
    WeightedSum aspect = total.sectors[i];
    aspect += total.sectors[(i + 15) % 16];
    statistics.aspect_means.push_back(aspect.get_mean());
    statistics.aspect_fractions.push_back(all_aspects.weight > 0 ? static_cast<double>(aspect.weight) /
                                                                       static_cast<double>(all_aspects.weight)
                                                                 : no_estimate);
  }
  compare_north_and_south(flanks, statistics);
  return statistics;
}

}  // namespace thalweg
