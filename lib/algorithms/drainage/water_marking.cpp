#include "algorithms/drainage/water_marking.hpp"

#include <algorithm>
#include <utility>

#include "algorithms/drainage/flow.h"

namespace thalweg {
namespace {

/// Sets the cover of the cells of `found` that are not yet water, and appends them to the surface's bodies.
void append_water(Surface& surface, const WaterBodies& found) {
  const Shape& shape = surface.context.shape();
  WaterBodies& water = surface.water;
  const auto first_index = static_cast<std::uint32_t>(water.bodies.size());
  for (const WaterBody& body : found.bodies) water.bodies.push_back(body);
  const auto cover = surface.cover.map_for_update();
  for (const PatchRun& run : found.runs) {
    const auto cells = get_run_cells(shape, cover, run);
    const auto new_cover = found.bodies[run.patch].kind == WaterKind::sea ? COVER_SEA : COVER_WATER;
    for (auto first = cells.begin(), last = first; first != cells.end(); first = last) {
      const std::uint8_t old_cover = *first;
      last = std::find_if(first, cells.end(), [&](std::uint8_t other) { return other != old_cover; });
      if (is_water_cover(old_cover)) continue;
      const PatchRun part{run.y, run.first + static_cast<int>(first - cells.begin()),
                          run.first + static_cast<int>(last - cells.begin()), first_index + run.patch};
      water.runs.push_back(part);
      if (old_cover == COVER_HOLE) surface.water_holes.push_back(part);
      std::fill(first, last, new_cover);
    }
  }
}

/// Sorts and joins the runs, numbers the bodies that have cells by their first cell, and measures their
/// areas.
void renumber_bodies(const GridContext& context, WaterBodies& water) {
  std::ranges::sort(water.runs, {}, [](const PatchRun& run) { return std::pair(run.y, run.first); });
  auto bodies = context.make_vector<WaterBody>();
  auto runs = context.make_vector<PatchRun>();
  const auto ids = context.make_vector<std::uint32_t>(water.bodies.size());
  for (PatchRun run : water.runs) {
    if (ids[run.patch] == 0) {
      bodies.push_back({.kind = water.bodies[run.patch].kind, .level = water.bodies[run.patch].level});
      ids[run.patch] = static_cast<std::uint32_t>(bodies.size());
    }
    run.patch = ids[run.patch] - 1;
    for (int x = run.first; x < run.last; ++x) bodies[run.patch].area += context.get_spacing(x, run.y).area;
    if (!runs.empty() && runs.back().y == run.y && runs.back().last == run.first &&
        runs.back().patch == run.patch) {
      runs.back().last = run.last;
    } else {
      runs.push_back(run);
    }
  }
  water.bodies = std::move(bodies);
  water.runs = std::move(runs);
}

bool is_water_level(const Surface& surface) {
  const auto height = surface.height.map_for_reading();
  return std::ranges::all_of(surface.water.runs, [&](const PatchRun& run) {
    const WaterBody& body = surface.water.bodies[run.patch];
    const auto cells = get_run_cells(surface.context.shape(), height, run);
    return body.kind == WaterKind::river || std::ranges::count(cells, body.level) == std::ssize(cells);
  });
}

void level_water(Surface& surface) {
  // The grid may be the terrain's, which must not change.
  const Grid<float> original = std::exchange(surface.height, surface.context.make_grid<float>());
  surface.height.copy_from(original);
  const auto height = surface.height.map_for_update();
  for (const PatchRun& run : surface.water.runs) {
    const WaterBody& body = surface.water.bodies[run.patch];
    if (body.kind != WaterKind::river)
      std::ranges::fill(get_run_cells(surface.context.shape(), height, run), body.level);
  }
}

}  // namespace

void mark_water(Surface& surface, const WaterBodies& found) {
  if (found.runs.empty()) return;
  const GridContext& context = surface.context;
  if (surface.water.runs.empty()) {
    surface.water = {context.make_vector<WaterBody>(), context.make_vector<PatchRun>()};
    surface.water_holes = context.make_vector<PatchRun>();
  }
  append_water(surface, found);
  renumber_bodies(context, surface.water);
  if (!is_water_level(surface)) level_water(surface);
}

void flag_water_holes(const Surface& surface, const Grid<std::uint32_t>& flow) {
  if (surface.water_holes.empty()) return;
  const auto cells = flow.map_for_update();
  for (const PatchRun& run : surface.water_holes) {
    for (std::uint32_t& packed_flow : get_run_cells(surface.context.shape(), cells, run))
      packed_flow |= HOLE_BIT;
  }
}

}  // namespace thalweg
