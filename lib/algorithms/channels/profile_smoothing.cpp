#include "algorithms/channels/profile_smoothing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <queue>
#include <utility>

namespace thalweg {
namespace {

/// The elevations that the profile may take at `chi`.
struct ElevationBounds {
  double chi;
  double lower;
  double upper;
};

/// The funnel algorithm for the shortest path through a sequence of intervals, in linear time.
class TautString {
 public:
  /// Returns the path's elevation in each of `bounds`, of which the first and the last must be points.
  const std::vector<double>& solve(const std::vector<ElevationBounds>& bounds) {
    elevations_.assign(1, bounds.front().lower);
    apex_ = {0, bounds.front().chi, bounds.front().lower};
    for (Chain& chain : chains_) chain.clear();
    for (std::size_t i = 1; i < bounds.size(); ++i) {
      extend_chain(bounds, {i, bounds[i].chi, bounds[i].upper}, chains_[0], chains_[1], 1);
      extend_chain(bounds, {i, bounds[i].chi, bounds[i].lower}, chains_[1], chains_[0], -1);
    }
    advance_apex(bounds, {bounds.size() - 1, bounds.back().chi, bounds.back().lower});
    return elevations_;
  }

 private:
  struct Node {
    std::size_t index;
    double chi;
    double elevation;
  };

  /// The nodes from `front` on are the convex hull of one bound, beyond the apex.
  struct Chain {
    std::vector<Node> nodes;
    std::size_t front = 0;

    [[nodiscard]] std::size_t size() const { return nodes.size() - front; }
    void clear() {
      nodes.clear();
      front = 0;
    }
  };

  /// Whether the line from `origin` to `a` is steeper than that to `b`, with elevations multiplied by `sign`.
  static bool is_steeper(const Node& origin, const Node& a, const Node& b, double sign) {
    return sign * (a.elevation - origin.elevation) * (b.chi - origin.chi) >
           sign * (b.elevation - origin.elevation) * (a.chi - origin.chi);
  }

  /// `sign` is 1 if `chain` is of the upper bound, and -1 if it is of the lower.
  void extend_chain(const std::vector<ElevationBounds>& bounds, const Node& node, Chain& chain,
                    Chain& opposite, double sign) {
    while (chain.size() > 0 &&
           !is_steeper(chain.size() > 1 ? chain.nodes.end()[-2] : apex_, node, chain.nodes.back(), sign))
      chain.nodes.pop_back();
    while (chain.size() == 0 && opposite.size() > 0 &&
           is_steeper(apex_, opposite.nodes[opposite.front], node, sign))
      advance_apex(bounds, opposite.nodes[opposite.front++]);
    chain.nodes.push_back(node);
  }

  void advance_apex(const std::vector<ElevationBounds>& bounds, const Node& node) {
    for (auto i = apex_.index + 1; i <= node.index; ++i) {
      // std::lerp is monotonic, and exact at the ends.
      elevations_.push_back(
          std::lerp(apex_.elevation, node.elevation, (bounds[i].chi - apex_.chi) / (node.chi - apex_.chi)));
    }
    apex_ = node;
  }

  Node apex_{};
  std::array<Chain, 2> chains_;
  std::vector<double> elevations_;
};

/// Returns the sequence that never falls and fits `values` best at the quantile 1/3. It cuts through a short
/// obstruction and fills a short pit, and in doubt cuts, since a DEM's errors in valleys are mostly positive.
std::vector<float> fit_monotonic_quantile(std::vector<float> values) {
  if (std::ranges::is_sorted(values)) return values;
  // The breakpoints of the convex cost of each prefix, as a function of its last value, with their weights.
  std::priority_queue<std::pair<float, int>> breakpoints;
  constexpr int cost_below = 1;
  constexpr int cost_above = 2;
  for (float& value : values) {
    breakpoints.emplace(value, cost_below + cost_above);
    for (int excess = cost_above; excess > 0;) {
      const auto [position, weight] = breakpoints.top();
      breakpoints.pop();
      if (weight > excess) breakpoints.emplace(position, weight - excess);
      excess -= weight;
    }
    value = breakpoints.top().first;
  }
  for (auto j = values.size() - 1; j > 0; --j) values[j - 1] = std::min(values[j - 1], values[j]);
  return values;
}

/// Sets `bounds[j]`, for j from 1, to the interval of at least `tolerance` around a monotonic fit to the raw
/// elevation of cell `end - j`. Those of the head and of lakes are points.
void set_data_bounds(const Network& network, const SpillableVector<ProfileCell>& cells, std::int32_t end,
                     double tolerance, std::vector<ElevationBounds>& bounds) {
  const auto count = static_cast<std::int32_t>(bounds.size());
  std::vector fitted(count, static_cast<float>(bounds[0].lower));
  for (std::int32_t j = 1; j < count; ++j) fitted[j] = cells[end - j].raw_elevation;
  fitted = fit_monotonic_quantile(std::move(fitted));
  // The fit is level from `pool_first` to `pool_last`, where it replaced elevations that were out of order.
  for (std::int32_t j = 1, pool_first = 0, pool_last = 0; j < count; ++j) {
    if (fitted[j] > fitted[j - 1]) pool_first = j;
    for (pool_last = std::max(pool_last, j); pool_last + 1 < count && fitted[pool_last + 1] == fitted[j];)
      ++pool_last;
    const ProfileCell& cell = cells[end - j];
    const bool is_lake = is_on_lake(network, end - j);
    if (is_lake || j + 1 == count) {
      const double elevation = is_lake ? network.cells[end - j].level : fitted[j];
      bounds[j] = {cell.chi, elevation, elevation};
      continue;
    }
    // A cell's position is uncertain by half a step. The gentler side counts, so that a step stays sharp.
    const double margin = tolerance + std::min(fitted[j + 1] - fitted[j], fitted[j] - fitted[j - 1]) / 2;
    bounds[j] = {cell.chi, fitted[j] - margin, fitted[j] + margin};
    // The bed of a pit or an obstruction is anywhere between the elevations on either side of the pool.
    if (std::abs(cell.raw_elevation - fitted[j]) > tolerance) {
      bounds[j].lower = std::min<double>(bounds[j].lower, fitted[std::max(pool_first - 1, 0)]);
      bounds[j].upper = std::max<double>(bounds[j].upper, fitted[std::min(pool_last + 1, count - 1)]);
    }
  }
}

/// Narrows the bounds so that both rise with the index, from the first one's point.
void make_bounds_monotonic(std::vector<ElevationBounds>& bounds) {
  for (std::size_t j = 1; j < bounds.size(); ++j) {
    bounds[j].lower = std::max(bounds[j].lower, bounds[j - 1].lower);
    bounds[j].upper = std::max(bounds[j].upper, bounds[j].lower);
  }
  bounds.back().upper = bounds.back().lower;
  for (auto j = bounds.size() - 1; j > 0; --j)
    bounds[j - 1].upper = std::min(bounds[j - 1].upper, bounds[j].upper);
}

}  // namespace

void smooth_stem(const Network& network, const Stem& stem, double tolerance, double minimum_slope,
                 const SpillableVector<ProfileCell>& cells) {
  const auto junction = network.cells[stem.last - 1].next;
  const auto end = junction >= 0 ? stem.last : stem.last - 1;
  if (junction < 0) cells[end].elevation = network.cells[end].level;
  if (end == stem.first) return;
  const ProfileCell& base = cells[junction >= 0 ? junction : end];

  std::vector<ElevationBounds> bounds(end - stem.first + 1, {base.chi, base.elevation, base.elevation});
  set_data_bounds(network, cells, end, tolerance, bounds);
  // Where the parent was smoothed through an obstruction, the mouth follows it down over this many cells.
  constexpr std::int32_t mouth_cell_count = 10;
  const double lowering = std::max(base.raw_elevation - base.elevation, 0.0);
  for (std::int32_t j = 1;
       j < mouth_cell_count && j < std::ssize(bounds) - 1 && !is_on_lake(network, end - j); ++j)
    bounds[j].lower -= lowering * (mouth_cell_count - j) / mouth_cell_count;
  if (!is_on_lake(network, stem.first)) {
    const double min_drop = std::min(minimum_slope * (cells[stem.first].distance - base.distance), tolerance);
    bounds.back().lower = std::max(bounds.back().lower, base.elevation + min_drop);
  }
  make_bounds_monotonic(bounds);

  TautString string;
  const auto& elevations = string.solve(bounds);
  for (auto i = stem.first; i < end; ++i) cells[i].elevation = elevations[end - i];
}

}  // namespace thalweg
