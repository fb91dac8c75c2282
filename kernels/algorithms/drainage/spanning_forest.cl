// Finds the minimum spanning forest of the passes between basins, by Borůvka's algorithm. In each round,
// every component joins the one beyond its lowest pass. That needs no sort, so passes are read in spatial
// order.
//
// `parents` links each basin toward the root of its component. `lowest_passes` holds 1 plus the index of the
// lowest pass for each root that has any, and 0 for all other basins.
#pragma once
#include "algorithms/drainage/depressions.h"
#include "algorithms/drainage/spanning_forest.h"
#include "execution/coherence.cl"
#include "execution/marks.cl"

// An atomic minimum of `*lowest_pass`, in the order of is_lower_pass().
INLINE void offer_pass(TieBreakOrder tie_break, global const Pass* passes, uint pass,
                       global uint* lowest_pass) {
  for (uint expected = load_atomically(lowest_pass), actual;
       expected == 0 || is_lower_pass(passes[pass], passes[expected - 1], tie_break); expected = actual) {
    actual = atomic_cmpxchg(lowest_pass, expected, pass + 1);
    if (actual == expected) return;
  }
}

// Sets `lowest_passes`, which must be 0. Each work-item has a run of `run_length` edges, and keeps at its
// front the `edge_counts` that still join two components. The first round creates the edges.
kernel void find_lowest_passes(uint run_count, uint run_length, uint pass_count, int is_first_round,
                               TieBreakOrder tie_break, global const Pass* passes, global const uint* parents,
                               global ComponentEdge* edges, global uint* edge_counts,
                               global uint* lowest_passes) {
  const uint run = get_global_id(0), first = run * run_length;
  if (run >= run_count) return;
  uint last = first;
  if (is_first_round) {
    for (; last < min(first + run_length, pass_count); ++last)
      edges[last] = (ComponentEdge){passes[last].from, passes[last].to, last};
  } else {
    for (uint i = first, previous_last = first + edge_counts[run]; i < previous_last; ++i) {
      const ComponentEdge edge = {parents[edges[i].from], parents[edges[i].to], edges[i].pass};
      edges[last] = edge;
      last += edge.from != edge.to;
    }
  }
  edge_counts[run] = last - first;
  for (uint i = first; i < last; ++i) {
    offer_pass(tie_break, passes, edges[i].pass, lowest_passes + edges[i].from);
    offer_pass(tie_break, passes, edges[i].pass, lowest_passes + edges[i].to);
  }
}

// Runs the next statement for each `root` with a pass, among the work-item's basins.
#define EACH_ROOT(root, basin_count, lowest_passes)                                      \
  const long first_basin = get_global_id(0) * BASINS_PER_ITEM;                           \
  DECLARE_MATCHES(roots, i, clamp(basin_count - first_basin, 0L, (long)BASINS_PER_ITEM), \
                  lowest_passes[first_basin + i] != 0);                                  \
  for (uint root; root = first_basin + find_lowest_bit(roots | 1u << 31), roots; roots &= roots - 1)

// Links each root to the one beyond its lowest pass, which it writes to its entry of `forest`. Of two roots
// with the same pass, the first stays a root. Sets `has_joined` if there is any pass.
kernel void join_components(uint item_count, uint basin_count, global const Pass* passes,
                            global const uint* lowest_passes, global uint* parents, global Pass* forest,
                            global uint* has_joined) {
  EACH_ROOT (root, basin_count, lowest_passes) {
    const Pass pass = passes[lowest_passes[root] - 1];
    uint from = pass.from, to = pass.to;
    while (lowest_passes[from] == 0) from = parents[from];
    while (lowest_passes[to] == 0) to = parents[to];
    const uint other_root = from ^ to ^ root;
    const bool stays_root = (lowest_passes[other_root] == lowest_passes[root]) & (root < other_root);
    parents[root] = stays_root ? root : other_root;
    forest[root] = pass;
    forest[root].to = stays_root ? pass.from : pass.to;
    set_flag(has_joined);
  }
}

// Links each root of the round directly to the root of its new component. It halves each path that it
// follows, so a long chain of basins takes logarithmic time for each.
kernel void flatten_components(uint item_count, uint basin_count, global const uint* lowest_passes,
                               global uint* parents) {
  EACH_ROOT (root, basin_count, lowest_passes) {
    uint basin = root;
    for (uint parent; (parent = load_atomically(parents + basin)) != basin;) {
      const uint grandparent = load_atomically(parents + parent);
      // An exchange, because a plain store could replace the root that another work-item has written.
      if (grandparent != parent && basin != root) atomic_cmpxchg(parents + basin, parent, grandparent);
      basin = grandparent;
    }
    store_atomically(parents + root, basin);
  }
}
