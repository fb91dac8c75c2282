#include "algorithms/hillslopes/catchment_statistics.hpp"

#include <set>

#include "algorithms/hillslopes/label_runs.hpp"

namespace thalweg {
namespace {

/// Merges `measure(run)` over the runs of each watershed, and then over the watersheds nested in it.
template <class Measure>
auto summarise_catchments(const Watersheds& watersheds, const Progress& progress, const Measure& measure) {
  using Summary = std::invoke_result_t<Measure, LabelRun>;
  std::vector<Summary> summaries(watersheds.points.size() + 1);
  reduce_label_runs(
      watersheds.labels, progress, measure,
      [&](std::int32_t label, const Summary& summary) { summaries[label].merge(summary); }, watersheds.rows);
  watersheds.merge_downstream(
      [&](std::int32_t downstream, std::int32_t label) { summaries[downstream].merge(summaries[label]); });
  return summaries;
}

/// The rise over one cell: a central difference, or a one-sided one at the edge of the data.
float get_rise_per_cell(float before, float centre, float after) {
  if (!std::isnan(after - before)) return (after - before) / 2;
  if (!std::isnan(after)) return after - centre;
  return std::isnan(before) ? 0 : centre - before;
}

}  // namespace

void ValueSummary::add_cell(float value, double cell_area) {
  if (!std::isnan(value)) merge({cell_area, cell_area * value, value, value});
}

void ValueSummary::merge(const ValueSummary& other) {
  area += other.area;
  weighted_sum += other.weighted_sum;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

void TerrainSummary::merge(const TerrainSummary& other) {
  elevation.merge(other.elevation);
  slope.merge(other.slope);
  water_area += other.water_area;
}

void ClassAreas::merge(const ClassAreas& other) {
  for (const auto& [value, area] : other.by_class) by_class[value] += area;
}

std::vector<TerrainSummary> summarise_terrain(const Surface& surface, const Watersheds& watersheds,
                                              const Progress& progress) {
  const auto heights = surface.height.map_for_reading();
  const auto covers = surface.cover.map_for_reading();
  const int pitch = surface.context.shape().pitch;
  return summarise_catchments(watersheds, progress, [&](const LabelRun& run) {
    const auto centre = run.get_values(heights);
    const auto west = run.get_values(heights, -1);
    const auto east = run.get_values(heights, 1);
    const auto north = run.get_values(heights, -pitch);
    const auto south = run.get_values(heights, pitch);
    const auto cover = run.get_values(covers);
    TerrainSummary summary;
    for (int i = 0; i < std::ssize(centre); ++i) {
      const auto [dx, dy, area, skew] = surface.context.get_spacing(run.first + i, run.y);
      const float slope_x = get_rise_per_cell(west[i], centre[i], east[i]) / dx;
      const float slope_y = get_rise_per_cell(north[i], centre[i], south[i]) / dy;
      summary.elevation.add_cell(centre[i], area);
      summary.slope.add_cell(
          std::sqrt((slope_x * slope_x + slope_y * slope_y - 2 * skew * slope_x * slope_y) /
                    (1 - skew * skew)),
          area);
      if (cover[i] == COVER_WATER) summary.water_area += area;
    }
    return summary;
  });
}

std::vector<ValueSummary> summarise_values(const GridContext& context, const Grid<float>& values,
                                           const Watersheds& watersheds, const Progress& progress) {
  const auto cells = values.map_for_reading();
  return summarise_catchments(watersheds, progress, [&](const LabelRun& run) {
    ValueSummary summary;
    for (int x = run.first; const float value : run.get_values(cells))
      summary.add_cell(value, context.get_spacing(x++, run.y).area);
    return summary;
  });
}

std::optional<std::vector<float>> list_classes(const Grid<float>& values, std::size_t max_count) {
  const Shape& shape = values.shape();
  const auto cells = values.map_for_reading();
  std::set<float> classes;
  float previous = NAN;
  for (int y = 0; y < shape.row_count; ++y) {
    for (const float value : cells.subspan(shape.get_index(0, y), shape.column_count)) {
      if (value != previous && !std::isnan(value)) classes.insert(previous = value);
    }
    if (classes.size() > max_count) return {};
  }
  return std::vector(classes.begin(), classes.end());
}

std::vector<ClassAreas> measure_classes(const GridContext& context, const Grid<float>& values,
                                        const Watersheds& watersheds, const Progress& progress) {
  const auto cells = values.map_for_reading();
  return summarise_catchments(watersheds, progress, [&](const LabelRun& run) {
    ClassAreas areas;
    for (int x = run.first; const float value : run.get_values(cells)) {
      const float area = context.get_spacing(x++, run.y).area;
      if (!std::isnan(value)) areas.by_class[value] += area;
    }
    return areas;
  });
}

}  // namespace thalweg
