#include "grid/patches.hpp"

namespace thalweg {

void label_runs(const GridContext& context, const SpillableVector<PatchRun>& runs) {
  DisjointSets patches(context.make_vector<std::uint32_t>(runs.size()));
  for (std::uint32_t i = 0, above = 0; i < runs.size(); ++i) {
    const PatchRun& run = runs[i];
    // Advance `above` to the first run of the previous row that can touch this one.
    while (runs[above].y < run.y - 1 || (runs[above].y < run.y && runs[above].last < run.first)) ++above;
    for (auto j = above; runs[j].y < run.y && runs[j].first <= run.last; ++j) patches.merge(i, j);
  }
  for (std::uint32_t i = 0; i < runs.size(); ++i) runs[i].patch = patches.find(i);
}

}  // namespace thalweg
