#include "algorithms/drainage/conditioning.hpp"

#include "algorithms/drainage/breach.hpp"
#include "algorithms/drainage/burn.hpp"

namespace thalweg {

ConditionedSurface condition_surface(const Surface& surface, const DrainageSettings& settings,
                                     const Progress& progress, const CutFunction& cut_banks) {
  KeepPredicate should_keep;
  if (const auto depth = settings.keep_deeper_than) {
    should_keep = [depth = *depth](float floor, float spill) { return double{spill} - floor > depth; };
  }
  Cuts cuts;
  Descent descent(burn_lines(surface, settings.cuts, cuts),
                  settings.is_nodata_sink ? EdgeRules{} : choose_edge_rules(surface));
  descent.drain_open_flats(FLAT, make_subrange_progress(progress, 0, 0.05));
  auto depressions = find_depressions(descent, should_keep, make_subrange_progress(progress, 0.05, 0.45));
  const std::size_t depression_count =
      depressions.tree.depressions.size() + depressions.tree.kept_basins.size();

  Surface breached = descent.get_surface();
  if (breach_banks(breached, depressions, settings.cuts, cuts)) {
    // Free the first result before the breached surface is analysed.
    depressions = {};
    breached.height = cut_banks(breached.context, breached.height, cuts);
    descent = Descent(breached, descent.get_edge_rules());
    descent.drain_open_flats(FLAT, make_subrange_progress(progress, 0.55, 0.6));
    depressions = find_depressions(descent, should_keep, make_subrange_progress(progress, 0.6, 1));
  }
  return {std::move(descent), std::move(depressions), std::move(cuts), depression_count};
}

}  // namespace thalweg
