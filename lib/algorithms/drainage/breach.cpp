#include "algorithms/drainage/breach.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "algorithms/drainage/bank_shape.hpp"
#include "algorithms/landscape_program.hpp"
#include "grid/neighbours.hpp"

namespace thalweg {
namespace {

/// Terrain with fewer cells for each pond is pure noise, with no streams for banks to dam.
constexpr std::int64_t min_cells_per_pond = 64;
/// Metres: the smallest pipe and its cover. A lower obstacle is a riffle, a log or noise, and is overflowed.
constexpr float min_culvert_bank_height = 0.6F;
/// How many of a pond's cheapest cuts are classified.
constexpr std::size_t max_classified_count = 8;
/// A cut that joins two valleys is preferred to one that costs up to this many times less.
constexpr float valley_cost_ratio = 3;
/// Metres. Water bodies within this of each other's level are one body, which a causeway divides.
constexpr float water_level_tolerance = 0.1F;
/// Cuts through a causeway that cost up to this many times the least are equally likely.
constexpr float causeway_cost_ratio = 1.2F;

/// The starts of candidate cuts: first each pond's deepest pit, then the other pits on the ponds' beds, since
/// the deepest may lie far upstream of the bank, and last the shores of dammed water bodies.
struct CutCandidates {
  SpillableVector<BreachCut> cuts;
  SpillableVector<std::size_t> pond_indices;    ///< For each cut from a pit, the index of its pond.
  SpillableVector<float> pond_floors;           ///< For each basin, the height of its pond's deepest pit.
  SpillableVector<std::int32_t> pond_of_basin;  ///< For each basin, the index of its pond, or -1.
};

/// A cut that was found, and the set of alternatives from which one is chosen.
struct GroupedCut {
  std::int64_t group;
  BreachCut cut;
};

BreachCut make_candidate(int x, int y, float floor, float spill) {
  return {.x = x, .y = y, .floor = floor, .spill = spill, .cost = HUGE_VALF};
}

/// Whether the higher cell of `pass` is at the data's edge.
bool is_edge_pass(const BankClassifier& classifier, const Pass& pass) {
  const int k = pass.y_sum_and_k & 7;
  return std::ranges::any_of(std::array{-1, 1}, [&](int sign) {
    const int x = (pass.x_sum + sign * step_x[k]) / 2;
    const int y = ((pass.y_sum_and_k >> 3) + sign * step_y[k]) / 2;
    return classifier.get_height({x, y}) == pass.height &&
           std::ranges::any_of(std::array{0, 2, 4, 6}, [&](int side) {
             return std::isnan(classifier.get_height({x + step_x[side], y + step_y[side]}));
           });
  });
}

/// Lists at most `max_count` pits, or none if there are more ponds than that.
CutCandidates list_pond_candidates(const Surface& surface, const SpillTree& tree, std::size_t max_count) {
  const GridContext& context = surface.context;
  CutCandidates candidates{context.make_vector<BreachCut>(), context.make_vector<std::size_t>(),
                           context.make_vector(tree.lakes.size(), HUGE_VALF),
                           context.make_vector<std::int32_t>(tree.lakes.size(), -1)};
  const auto& pond_of_basin = candidates.pond_of_basin;
  for (const Depression& depression : tree.depressions) {
    const Pit& pit = depression.pit;
    if (depression.spill - pit.height < min_cut_relief) continue;
    if (candidates.cuts.size() == max_count) return {};
    pond_of_basin[depression.basin] = static_cast<std::int32_t>(candidates.cuts.size());
    candidates.pond_indices.push_back(candidates.cuts.size());
    candidates.cuts.push_back(make_candidate(pit.x, pit.y, pit.height, depression.spill));
  }
  // In order of falling spill height, so that each depression inherits the pond of its parent.
  for (auto depression = tree.depressions.end(); depression != tree.depressions.begin();) {
    --depression;
    const auto parent_pond = pond_of_basin[depression->parent_basin];
    auto& basin_pond = pond_of_basin[depression->basin];
    if (basin_pond < 0) basin_pond = parent_pond;
    if (basin_pond >= 0) candidates.pond_floors[depression->basin] = candidates.cuts[basin_pond].floor;
    if (parent_pond < 0 || candidates.cuts.size() == max_count) continue;
    const BreachCut pond = candidates.cuts[parent_pond];
    if (depression->pit.height >= get_max_bed_height(pond.floor, pond.spill)) continue;
    candidates.cuts.push_back(make_candidate(depression->pit.x, depression->pit.y, pond.floor, pond.spill));
    candidates.pond_indices.push_back(parent_pond);
  }
  return candidates;
}

/// Sets BreachCut::spills_at_edge for the candidates from pits.
void mark_edge_spills(const SpillTree& tree, const BankClassifier& classifier,
                      const CutCandidates& candidates) {
  for (const Pass& pass : tree.passes) {
    const auto pond = pass.from == 0 || pass.to == 0 ? candidates.pond_of_basin[pass.from + pass.to] : -1;
    if (pond >= 0 && pass.height == candidates.cuts[pond].spill && is_edge_pass(classifier, pass))
      candidates.cuts[pond].spills_at_edge = 1;
  }
  for (std::size_t i = 0; i < candidates.cuts.size(); ++i)
    candidates.cuts[i].spills_at_edge = candidates.cuts[candidates.pond_indices[i]].spills_at_edge;
}

/// Appends the shore cells of the water bodies that would have to rise to overflow.
void append_shore_candidates(const Surface& surface, const BankClassifier& classifier,
                             const Depressions& depressions, SpillableVector<BreachCut>& cuts) {
  if (surface.water.runs.empty()) return;
  const Shape& shape = surface.context.shape();
  const auto basins = depressions.basins.map_for_reading();
  const auto get_level = [&](int x, int y) {
    return depressions.tree.lakes[basins[shape.get_index(x, y)]].level;
  };
  const auto is_water = [&](int x, int y) { return classifier.get_cover({x, y}) == COVER_WATER; };
  for (const PatchRun& run : surface.water.runs) {
    const int y = run.y;
    const auto is_dammed = [&](int x) {
      return is_water(x, y) && get_level(x, y) - classifier.get_height({x, y}) >= min_cut_relief;
    };
    if (!is_dammed(run.first) && !is_dammed(run.last - 1)) continue;
    for (int x = run.first; x < run.last; ++x) {
      const bool is_shore = x == run.first || x == run.last - 1 || !is_water(x, y - 1) || !is_water(x, y + 1);
      if (is_shore && is_dammed(x))
        cuts.push_back(make_candidate(x, y, classifier.get_height({x, y}), get_level(x, y)));
    }
  }
}

/// An upper bound on the rows that find_cheapest_cuts reads for a cut of `length` metres.
int get_max_row_span(const GridContext& context, double length) {
  double row_span = 0;
  for (const Spacing& cell : context.spacing_table())
    row_span = std::max(row_span, length / cell.dy / std::sqrt(1 - cell.skew * cell.skew));
  return static_cast<int>(std::min<double>(1.01 * row_span + 3, context.shape().row_count));
}

/// Groups the cuts from pits by pond. A group is the cell index of its pond's pit, so that the groups are
/// visited in storage order. Ponds with water on their floor are left to group_water_cuts().
SpillableVector<GroupedCut> group_pond_cuts(const GridContext& context, const CutCandidates& candidates,
                                            const BankClassifier& classifier) {
  auto grouped = context.make_vector<GroupedCut>();
  for (std::size_t i = 0; i < candidates.pond_indices.size(); ++i) {
    const BreachCut cut = candidates.cuts[i];
    const BreachCut pond = candidates.cuts[candidates.pond_indices[i]];
    if (cut.step_count > 0 && classifier.get_cover({cut.x, cut.y}) != COVER_WATER &&
        classifier.get_cover({pond.x, pond.y}) != COVER_WATER)
      grouped.push_back({context.shape().get_index(pond.x, pond.y), cut});
  }
  return grouped;
}

/// Groups the valid cuts from shores. A body has one group for its way downhill, and one for each body at its
/// own level, since either of those two may hold the outlet.
SpillableVector<GroupedCut> group_water_cuts(const Surface& surface, const CutCandidates& candidates,
                                             const BankClassifier& classifier) {
  auto grouped = surface.context.make_vector<GroupedCut>();
  for (std::size_t i = candidates.pond_indices.size(); i < candidates.cuts.size(); ++i) {
    const BreachCut cut = candidates.cuts[i];
    if (cut.step_count == 0) continue;
    const LineCell end = get_cut_cell(cut, cut.step_count);
    const std::int64_t start_id = surface.water.find_id(cut.x, cut.y);
    const std::int64_t end_id = surface.water.find_id(end.x, end.y);
    if (start_id == end_id || !classifier.is_water_crossing(cut)) continue;
    const bool is_level = end_id != 0 && classifier.get_height(end) >= cut.floor - water_level_tolerance;
    grouped.push_back(
        {is_level ? std::min(start_id, end_id) << 32 | std::max(start_id, end_id) : start_id, cut});
  }
  return grouped;
}

/// The likeliest culvert among one pond's cuts, which are sorted by cost. Its step_count is 0 if there is
/// none.
BreachCut choose_pond_cut(std::span<const GroupedCut> group, const BankClassifier& classifier) {
  BreachCut chosen{.cost = HUGE_VALF};
  for (const GroupedCut& member : group.first(std::min(group.size(), max_classified_count))) {
    if (member.cut.cost > valley_cost_ratio * chosen.cost) break;
    if (member.cut.crest - member.cut.floor < min_culvert_bank_height) break;
    const CulvertEvidence evidence = classifier.classify_pond_cut(member.cut);
    if (evidence == CulvertEvidence::valley) return member.cut;
    if (evidence == CulvertEvidence::bank && chosen.step_count == 0) chosen = member.cut;
  }
  return chosen;
}

/// The most central of the cheapest cuts, which are sorted by cost, so that a river passes under mid-span.
BreachCut choose_water_cut(std::span<const GroupedCut> group) {
  const std::span cheapest(group.begin(), std::ranges::find_if(group, [&](const GroupedCut& member) {
                             return member.cut.cost > causeway_cost_ratio * group.front().cut.cost;
                           }));
  std::int64_t sum_x = 0;
  std::int64_t sum_y = 0;
  for (const GroupedCut& member : cheapest) {
    sum_x += member.cut.x;
    sum_y += member.cut.y;
  }
  return std::ranges::min(cheapest, {},
                          [&](const GroupedCut& member) {
                            return std::abs(member.cut.x * std::ssize(cheapest) - sum_x) +
                                   std::abs(member.cut.y * std::ssize(cheapest) - sum_y);
                          })
      .cut;
}

/// Returns `choose(cuts)` for the cuts of each group, sorted by cost.
template <class Choose>
SpillableVector<BreachCut> choose_group_cuts(const Surface& surface,
                                             const SpillableVector<GroupedCut>& grouped,
                                             const Choose& choose) {
  std::ranges::sort(grouped, {}, [&](const GroupedCut& member) {
    return std::tuple(member.group, member.cut.cost,
                      -get_position_rank(surface.tie_break, member.cut.x, member.cut.y));
  });
  auto offsets = surface.context.make_vector<std::size_t>(1);
  for (std::size_t i = 1; i <= grouped.size(); ++i) {
    if (i == grouped.size() || grouped[i].group != grouped[i - 1].group) offsets.push_back(i);
  }
  return surface.context.generate_vector(offsets.size() - 1, [&](std::size_t i) {
    return choose(grouped.subspan(offsets[i], offsets[i + 1] - offsets[i]));
  });
}

/// Appends each cut that was found as a straight grade from its start to its end. Nested ponds can choose the
/// same start, which gets one cut.
void record_cuts(const GridContext& context, const SpillableVector<BreachCut>& chosen,
                 const BankClassifier& classifier, Cuts& cuts) {
  const auto get_start = [](const BreachCut& cut) { return std::pair(cut.y, cut.x); };
  std::ranges::sort(chosen, {}, [&](const BreachCut& cut) { return std::tuple(get_start(cut), cut.floor); });
  std::pair previous_start(-1, -1);
  for (const BreachCut cut : chosen) {
    if (cut.step_count == 0 || std::exchange(previous_start, get_start(cut)) == get_start(cut)) continue;
    const float start_height = classifier.get_height({cut.x, cut.y});
    const float end_height = classifier.get_height(get_cut_cell(cut, cut.step_count));
    std::vector<CutCell> path;
    std::vector<float> ground;
    for (int step = 0; step <= cut.step_count; ++step) {
      const LineCell cell = get_cut_cell(cut, step);
      const float grade =
          std::lerp(start_height, end_height, static_cast<float>(step) / static_cast<float>(cut.step_count));
      ground.push_back(classifier.get_height(cell));
      path.push_back({cell.x, cell.y, std::min(grade, ground.back())});
    }
    cuts.append_path(context, path, ground, CutSource::automatic);
  }
}

void choose_cuts(const Surface& surface, const CutCandidates& candidates, const BankClassifier& classifier,
                 Cuts& cuts) {
  const auto pond_cuts = choose_group_cuts(
      surface, group_pond_cuts(surface.context, candidates, classifier),
      [&](std::span<const GroupedCut> group) { return choose_pond_cut(group, classifier); });
  record_cuts(surface.context, pond_cuts, classifier, cuts);
  const auto water_cuts =
      choose_group_cuts(surface, group_water_cuts(surface, candidates, classifier), choose_water_cut);
  record_cuts(surface.context, water_cuts, classifier, cuts);
}

}  // namespace

bool breach_banks(const Surface& surface, const Depressions& depressions, const CutSettings& settings,
                  Cuts& cuts) {
  const GridContext& context = surface.context;
  const Spacing& spacing = context.get_central_spacing();
  if (settings.bank_width < 2 * std::min(spacing.dx, spacing.dy)) return false;
  CutCandidates candidates = list_pond_candidates(surface, depressions.tree,
                                                  1024 + context.shape().cell_count() / min_cells_per_pond);
  if (candidates.cuts.empty()) return false;
  const BankClassifier classifier(surface);
  mark_edge_spills(depressions.tree, classifier, candidates);
  append_shore_candidates(surface, classifier, depressions, candidates.cuts);
  for_each_item(
      context, landscape_kernel("find_cheapest_cuts", get_max_row_span(context, settings.bank_width)),
      candidates.cuts, [](const BreachCut& cut) { return cut.y; }, context.spacings(),
      static_cast<float>(settings.bank_width), surface.tie_break, surface.height,
      mark_barriers(surface, settings.barrier_lines), Buffer<Lake>(context.device(), depressions.tree.lakes),
      depressions.basins, Buffer<float>(context.device(), candidates.pond_floors));

  const std::size_t previous_count = cuts.breaches.size();
  choose_cuts(surface, candidates, classifier, cuts);
  return cuts.breaches.size() > previous_count;
}

}  // namespace thalweg
