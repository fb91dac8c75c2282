#include "algorithms/channels/concavity.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace thalweg {
namespace {

/// Chi is computed for the concavities from 0 to 1 in this many equal intervals.
constexpr int concavity_interval_count = 10;

/// A point between channel cell `index` and the next one downstream.
struct StemPosition {
  std::int32_t index = 0;
  double fraction = 0;  ///< 1 at cell `index`.
};

/// The points of one elevation on a tributary and on its parent.
struct BranchPair {
  std::int32_t trunk = 0;
  std::int32_t junction = 0;
  StemPosition tributary;
  StemPosition parent;
  bool has_edge_inflow = false;
  double weight = 0;
  double log_ratio = 0;  ///< Of the tributary's gain in chi to the parent's, at the last concavity tried.
  double concavity = 0;  ///< The root of `log_ratio`, clamped to [0, 1].
};

/// The cell farthest upstream, from `first` on, to which the stem has no water above cell `last`.
std::int32_t find_top_of_land(const Network& network, const SpillableVector<std::int32_t>& water_cells,
                              std::int32_t first, std::int32_t last) {
  if (network.cells[last].water_body_id != 0) return last;
  const auto water = std::lower_bound(water_cells.begin(), water_cells.end(), last);
  return water == water_cells.begin() ? first : std::max(first, *(water - 1) + 1);
}

/// Finds `elevation`, which must be above the cell below `last`, among the cells from `first` to `last`.
StemPosition find_elevation(const Network& network, std::int32_t first, std::int32_t last, double elevation) {
  const auto index =
      *std::ranges::partition_point(std::views::iota(first, last + 1) | std::views::reverse,
                                    [&](std::int32_t i) { return network.cells[i].level < elevation; });
  const double below = network.cells[network.cells[index].next].level;
  return {index, (elevation - below) / (network.cells[index].level - below)};
}

SpillableVector<BranchPair> list_branch_pairs(const Network& network, const ChannelProfile& profile) {
  // The area of a catchment of fewer cells is uncertain by several percent, and its channel often colluvial.
  constexpr double reliable_cell_count = 1000;
  const double reliable_area = reliable_cell_count * network.context.get_central_spacing().area;
  constexpr std::int32_t min_cell_count = 4;
  auto water_cells = network.context.make_vector<std::int32_t>();
  for (std::int32_t i = 0; i < std::ssize(network.cells); ++i) {
    if (network.cells[i].water_body_id != 0) water_cells.push_back(i);
  }
  auto pairs = network.context.make_vector<BranchPair>();
  for (const Stem& stem : profile.stems) {
    const auto mouth = stem.last - 1;
    const auto junction = network.cells[mouth].next;
    if (junction < 0 || junction == profile.stems[stem.parent].first) continue;
    const double min_area = std::min(
        {reliable_area, profile.catchments[mouth].area / 2, profile.catchments[junction - 1].area / 2});
    const auto find_top = [&](std::int32_t first, std::int32_t last) {
      return *std::ranges::partition_point(
          std::views::iota(find_top_of_land(network, water_cells, first, last), last + 1),
          [&](std::int32_t i) { return profile.catchments[i].area < min_area; });
    };
    const auto top = find_top(stem.first, mouth);
    const auto parent_top = find_top(profile.stems[stem.parent].first, junction - 1);
    const double elevation = std::min(network.cells[top].level, network.cells[parent_top].level);
    if (elevation <= network.cells[junction].level + 4 * profile.noise.short_range) continue;
    BranchPair pair{.trunk = stem.trunk,
                    .junction = junction,
                    .tributary = find_elevation(network, top, mouth, elevation),
                    .parent = find_elevation(network, parent_top, junction - 1, elevation),
                    .has_edge_inflow = profile.catchments[mouth].has_edge_inflow ||
                                       profile.catchments[junction - 1].has_edge_inflow};
    pair.weight = std::min(stem.last - pair.tributary.index, junction - pair.parent.index);
    if (pair.weight >= min_cell_count) pairs.push_back(pair);
  }
  return pairs;
}

/// Sets each pair's concavity, and multiplies its weight by the sensitivity of `log_ratio` to the concavity.
void solve_branch_pairs(const Network& network, const ChannelProfile& profile,
                        const SpillableVector<BranchPair>& pairs) {
  struct ChiTerm {
    double gain;
    double factor;  ///< By which `gain` changes from one concavity to the next.
    double chi;
  };
  const double cell_area = network.context.get_central_spacing().area;
  const auto terms = network.context.generate_vector(network.cells.size(), [&](std::size_t i) {
    return ChiTerm{network.cells[i].step_length,
                   std::pow(get_chi_area(profile, i, cell_area), -1.0 / concavity_interval_count), 0};
  });
  const auto initial_ratios = network.context.make_vector<double>(pairs.size());
  for (int step = 0; step <= concavity_interval_count; ++step) {
    // Chi starts from 0 at the lower end of each stem.
    parallel_for_each(std::ssize(profile.stems), [&](std::int64_t index) {
      double chi = 0;
      for (auto i = profile.stems[index].last - 1; i >= profile.stems[index].first; --i) {
        if (step > 0) terms[i].gain *= terms[i].factor;
        terms[i].chi = chi += terms[i].gain;
      }
    });
    const auto get_chi = [&](const StemPosition& position) {
      return terms[position.index].chi - (1 - position.fraction) * terms[position.index].gain;
    };
    parallel_for_each(std::ssize(pairs), [&](std::int64_t i) {
      BranchPair& pair = pairs[i];
      const double log_ratio =
          std::log(get_chi(pair.tributary) / (get_chi(pair.parent) - terms[pair.junction].chi));
      if (step == 0) initial_ratios[i] = log_ratio;
      if (step > 0 && (log_ratio < 0) != (pair.log_ratio < 0))
        pair.concavity = (step - log_ratio / (log_ratio - pair.log_ratio)) / concavity_interval_count;
      pair.log_ratio = log_ratio;
    });
  }
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    BranchPair& pair = pairs[i];
    if ((initial_ratios[i] < 0) == (pair.log_ratio < 0))
      pair.concavity = std::abs(pair.log_ratio) < std::abs(initial_ratios[i]) ? 1 : 0;
    pair.weight *= std::abs(pair.log_ratio - initial_ratios[i]);
  }
}

/// Fits the `pairs`, in ascending order of concavity, in the basin of `trunk`, or all of them if it is empty.
/// The interval is that of a weighted sign test.
ConcavityFit fit_branch_pairs(const SpillableVector<BranchPair>& pairs, std::optional<std::int32_t> trunk) {
  const auto is_in_basin = [&](const BranchPair& pair) {
    return pair.weight > 0 && pair.trunk == trunk.value_or(pair.trunk);
  };
  // Catchments that the edge cuts may have too little area, so they count only if few others exist.
  constexpr std::int64_t min_complete_count = 20;
  const bool needs_all = std::count_if(pairs.begin(), pairs.end(), [&](const BranchPair& pair) {
                           return is_in_basin(pair) && !pair.has_edge_inflow;
                         }) < min_complete_count;
  const auto is_used = [&](const BranchPair& pair) {
    return is_in_basin(pair) && (needs_all || !pair.has_edge_inflow);
  };
  ConcavityFit fit;
  double weight_sum = 0;
  double square_sum = 0;
  for (const BranchPair& pair : pairs) {
    if (!is_used(pair)) continue;
    ++fit.tributary_count;
    weight_sum += pair.weight;
    square_sum += pair.weight * pair.weight;
  }
  constexpr std::int32_t min_tributary_count = 3;
  if (fit.tributary_count < min_tributary_count) return fit;
  const auto find_quantile = [&](double weight) {
    if (weight <= 0) return 0.0;
    for (const BranchPair& pair : pairs) {
      if (is_used(pair)) weight -= pair.weight;
      if (weight <= 0) return std::round(1000 * pair.concavity) / 1000;
    }
    return 1.0;
  };
  const double half_width = 1.96 * std::sqrt(square_sum) / 2;
  fit.value = find_quantile(weight_sum / 2);
  fit.lower_bound = find_quantile(weight_sum / 2 - half_width);
  fit.upper_bound = find_quantile(weight_sum / 2 + half_width);
  return fit;
}

}  // namespace

ConcavityFits fit_concavity(const Network& network, const ChannelProfile& profile,
                            std::span<const std::int32_t> trunks) {
  const auto pairs = list_branch_pairs(network, profile);
  solve_branch_pairs(network, profile, pairs);
  std::sort(pairs.begin(), pairs.end(), [](const BranchPair& a, const BranchPair& b) {
    return std::pair(a.concavity, a.weight) < std::pair(b.concavity, b.weight);
  });
  ConcavityFits fits{.dem = fit_branch_pairs(pairs, {})};
  for (const auto trunk : trunks) fits.basins.push_back(fit_branch_pairs(pairs, trunk));
  return fits;
}

}  // namespace thalweg
