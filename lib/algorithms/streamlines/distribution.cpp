#include "algorithms/streamlines/distribution.hpp"

#include <tbb/enumerable_thread_specific.h>

#include <array>
#include <bit>
#include <cmath>

namespace thalweg {
namespace {

/// Each axis spans 10^-6 to 10^14 m. The first and last bins also take any value beyond.
constexpr int bins_per_decade = 10;
constexpr int min_decade = -6;
constexpr std::size_t axis_bin_count = 200;

double get_bin_edge(std::size_t index) {
  return std::pow(10.0, min_decade + static_cast<double>(index) / bins_per_decade);
}

/// Finds the bin of a positive value without a logarithm. The leading bits of a float select a range that is
/// narrower than a bin, so at most one edge remains to be tested.
class AxisBinning {
 public:
  AxisBinning() {
    std::size_t bin = 0;
    for (std::uint32_t i = 0; i < ranges_.size(); ++i) {
      while (bin + 2 < axis_bin_count &&
             get_bin_edge(bin + 1) <= std::bit_cast<float>(i << trailing_bit_count))
        ++bin;
      ranges_[i] = {bin, get_bin_edge(bin + 1)};
    }
  }

  [[nodiscard]] std::size_t find_bin(float value) const {
    const Range& range = ranges_[std::bit_cast<std::uint32_t>(value) >> trailing_bit_count];
    return range.first_bin + (value >= range.next_edge ? 1 : 0);
  }

 private:
  struct Range {
    std::size_t first_bin;
    double next_edge;
  };

  static constexpr int trailing_bit_count = 20;  ///< The ends of a range differ by at most an eighth.

  std::array<Range, 1U << (31 - trailing_bit_count)> ranges_{};
};

}  // namespace

std::vector<DistributionBin> bin_streamlines(const Grid<float>& density, const Grid<float>& length,
                                             const Grid<std::uint8_t>& cover, const Network& network) {
  const Shape& shape = density.shape();
  const auto densities = density.map_for_reading();
  const auto lengths = length.map_for_reading();
  const auto covers = cover.map_for_reading();
  const auto is_counted = [&](CellIndex cell) {
    return covers[cell] == COVER_LAND && densities[cell] > 0 && lengths[cell] > 0;
  };
  const AxisBinning axis;
  const auto find_bin = [&](CellIndex cell) {
    return axis.find_bin(densities[cell]) * axis_bin_count + axis.find_bin(lengths[cell]);
  };

  std::vector<DistributionBin> bins(axis_bin_count * axis_bin_count);
  tbb::enumerable_thread_specific<std::vector<std::int64_t>> thread_counts(bins.size());
  parallel_for_each(shape.row_count, [&](int y) {
    auto& counts = thread_counts.local();
    for (CellIndex cell = shape.get_index(0, y); cell < shape.get_index(shape.column_count, y); ++cell) {
      if (is_counted(cell)) ++counts[find_bin(cell)];
    }
  });
  for (const ChannelCell& channel : network.cells) {
    if (!is_counted(channel.cell)) continue;
    DistributionBin& bin = bins[find_bin(channel.cell)];
    ++bin.channel_cell_count;
    if ((channel.flags & channel_flag::head) != 0) ++bin.head_count;
  }
  for (std::size_t i = 0; i < bins.size(); ++i) {
    DistributionBin& bin = bins[i];
    for (const auto& counts : thread_counts) bin.cell_count += counts[i];
    if (bin.cell_count == 0) continue;
    bin.min_density = get_bin_edge(i / axis_bin_count);
    bin.max_density = get_bin_edge(i / axis_bin_count + 1);
    bin.min_length = get_bin_edge(i % axis_bin_count);
    bin.max_length = get_bin_edge(i % axis_bin_count + 1);
  }
  std::erase_if(bins, [](const DistributionBin& bin) { return bin.cell_count == 0; });
  return bins;
}

}  // namespace thalweg
