#include "algorithms/drainage/overflow_sums.hpp"

#include <utility>

namespace thalweg {

OverflowSums::OverflowSums(const GridContext& context, const SpillableVector<NestedDepression>& nodes,
                           SpillableVector<double> direct_inflows)
    : nodes_(nodes),
      direct_inflows_(std::move(direct_inflows)),
      ranges_(context.make_vector<LeafRange>(nodes.size())) {
  for (std::size_t node = 1; node < nodes.size(); ++node) {
    const auto [first, second] = nodes[node].children;
    ranges_[node].count = first == 0 ? 1 : ranges_[first].count + ranges_[second].count;
  }
  std::uint32_t leaf_count = 0;
  for (auto node = nodes.size(); --node > 0;) {
    LeafRange& range = ranges_[node];
    if (nodes[node].parent == 0) range.first = std::exchange(leaf_count, leaf_count + range.count);
    const auto [first, second] = nodes[node].children;
    if (first == 0) continue;
    ranges_[first].first = range.first;
    ranges_[second].first = range.first + ranges_[first].count;
  }
  partial_sums_ = context.make_vector<double>(leaf_count + 1);
}

double OverflowSums::get_inflow(std::uint32_t node) const {
  // The difference of two prefix sums, without the terms that they share.
  double overflow = 0;
  auto begin = ranges_[node].first;
  auto end = begin + ranges_[node].count;
  for (; end > begin; end &= end - 1) overflow += partial_sums_[end];
  for (; begin > end; begin &= begin - 1) overflow -= partial_sums_[begin];
  return direct_inflows_[node] + overflow;
}

void OverflowSums::add_overflow(std::uint32_t node, double amount) {
  const auto receiver = nodes_[node].receiver;
  if (receiver == 0) return;
  for (std::size_t i = ranges_[receiver].first + 1; i < partial_sums_.size(); i += i & (~i + 1))
    partial_sums_[i] += amount;
}

SpillableVector<double> get_catchment_areas(const GridContext& context,
                                            const SpillableVector<NestedDepression>& nodes) {
  return context.generate_vector(nodes.size(), [&](std::size_t node) { return nodes[node].catchment_area; });
}

}  // namespace thalweg
