#include "products/storm_crossings.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <set>

#include "algorithms/drainage/line_cells.hpp"
#include "algorithms/water/crossings.hpp"
#include "io/vector/product_layers.hpp"
#include "pipeline/output.hpp"
#include "products/culvert_file.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

constexpr std::size_t max_reported_crossing_count = 50;
/// Metres. An invert that is farther from the ground has another datum or unit.
constexpr double max_invert_offset = 5;
/// Metres. A cut whose crest is this near a given culvert is the same structure.
constexpr double culvert_match_distance = 10;

using CrossingCells = std::set<CellCoordinates>;

/// A line may be drawn either way, so the upstream invert goes to the end where the two fit the ground
/// better.
void set_record_inverts(const CulvertRecord& record, Culvert& culvert) {
  const auto measure_misfit = [&](const Culvert::Mouth& upstream, const Culvert::Mouth& downstream) {
    return std::pow(record.upstream_invert.value_or(upstream.invert) - upstream.invert, 2) +
           std::pow(record.downstream_invert.value_or(downstream.invert) - downstream.invert, 2);
  };
  if (measure_misfit(culvert.outlet, culvert.inlet) < measure_misfit(culvert.inlet, culvert.outlet))
    std::swap(culvert.inlet, culvert.outlet);
  for (const auto& [invert, mouth] : {std::pair{record.upstream_invert, &culvert.inlet},
                                      std::pair{record.downstream_invert, &culvert.outlet}}) {
    if (!invert) continue;
    if (std::abs(*invert - mouth->invert) > max_invert_offset) {
      throw Error(std::format("{} has an invert at {:g} m, where the ground is at {:.2f} m", record.name,
                              *invert, mouth->invert),
                  "check its datum and unit, or leave it empty to use the ground");
    }
    mouth->invert = static_cast<float>(*invert);
  }
}

std::optional<Culvert> fit_record(CulvertRecord record, const GridContext& context,
                                  const CulvertFitter& fitter) {
  const Shape& shape = context.shape();
  const auto get_cell = [&](Vertex vertex) {
    return CellCoordinates{static_cast<int>(std::clamp<double>(std::floor(vertex.x), -1, shape.column_count)),
                           static_cast<int>(std::clamp<double>(std::floor(vertex.y), -1, shape.row_count))};
  };
  CellCoordinates inlet = get_cell(record.line.front());
  CellCoordinates outlet = get_cell(record.line.back());
  if (!shape.contains(inlet[0], inlet[1])) return {};
  double length = 0;
  for (std::size_t i = 1; i < record.line.size(); ++i)
    length += context.get_distance(inlet[0], inlet[1], record.line[i].x - record.line[i - 1].x,
                                   record.line[i].y - record.line[i - 1].y);
  const Vertex chord{record.line.back().x - record.line.front().x,
                     record.line.back().y - record.line.front().y};
  const double chord_cells = std::max(std::abs(chord.x), std::abs(chord.y));
  if (chord_cells == 0) return {};
  // On coarse cells, an end may lie in the cell of the road itself.
  if (chord_cells < 2) {
    const Vertex middle{record.line.front().x + chord.x / 2, record.line.front().y + chord.y / 2};
    inlet = get_cell({middle.x - chord.x / chord_cells, middle.y - chord.y / chord_cells});
    outlet = get_cell({middle.x + chord.x / chord_cells, middle.y + chord.y / chord_cells});
  }
  record.barrels.length = static_cast<float>(length);
  auto culvert = fitter.fit_culvert(inlet, outlet, record.barrels);
  if (culvert) set_record_inverts(record, *culvert);
  return culvert;
}

/// Appends the culverts of the option `culverts`, and returns the cells under their lines.
CrossingCells append_given_culverts(StageContext& stage, const GridContext& context,
                                    const CulvertFitter& fitter, std::vector<Crossing>& crossings) {
  CrossingCells cells;
  std::vector<std::string> skipped_names;
  for (const CulvertRecord& record : read_culvert_file(stage)) {
    auto culvert = fit_record(record, context, fitter);
    if (!culvert) {
      skipped_names.push_back(record.name);
      continue;
    }
    crossings.push_back({std::move(*culvert), "culvert", record.label});
    for (const auto [x, y] : rasterize_line(record.line, context.shape())) cells.insert({x, y});
  }
  if (skipped_names.empty()) return cells;
  const std::string cause = std::format(
      "{}{} has no length, or ends outside the data or deep inside a building", skipped_names.front(),
      skipped_names.size() > 1 ? std::format(", like {} more,", skipped_names.size() - 1) : "");
  if (crossings.empty()) throw Error(cause, "move its ends onto open ground");
  stage.log_notice(cause + ", and is left out");
  return cells;
}

bool is_near_any_cell(const GridContext& context, const CutCell& centre, const CrossingCells& cells) {
  const Spacing& spacing = context.get_spacing(centre.x, centre.y);
  const double radius = std::max(culvert_match_distance, 2.0 * std::max(spacing.dx, spacing.dy));
  const auto columns = static_cast<int>(std::min<double>(radius / spacing.dx, context.shape().column_count));
  return std::any_of(cells.lower_bound({centre.x - columns, 0}),
                     cells.lower_bound({centre.x + columns + 1, 0}), [&](CellCoordinates cell) {
                       return context.get_distance(centre.x, centre.y, cell[0] - centre.x,
                                                   cell[1] - centre.y) <= radius;
                     });
}

Row describe_crossing(std::size_t id, const Crossing& crossing, const CulvertFlow& flow) {
  const auto& [inlet, outlet, barrels] = crossing.culvert;
  const bool is_reversed = flow.peak_discharge < 0;
  return {id,
          crossing.label,
          crossing.source,
          barrels.is_circular != 0 ? "circular" : "box",
          barrels.width,
          barrels.height,
          barrels.count,
          barrels.length,
          (is_reversed ? outlet : inlet).invert,
          (is_reversed ? inlet : outlet).invert,
          std::abs(flow.peak_discharge),
          flow.max_headwater};
}

}  // namespace

std::vector<Crossing> read_crossings(StageContext& stage, const StormDrainage& drainage,
                                     const Terrain& surface, const Grid<float>& bed,
                                     const std::vector<CellCoordinates>& wall_cells) {
  const CulvertFitter fitter(surface, bed, drainage.water);
  std::vector<Crossing> crossings;
  const CrossingCells culvert_cells = append_given_culverts(stage, surface.context, fitter, crossings);
  const CrossingCells walls(wall_cells.begin(), wall_cells.end());
  const Cuts& cuts = drainage.cuts;
  for (std::size_t i = 0; i < cuts.breaches.size(); ++i) {
    const Cut cut = cuts.breaches[i];
    const auto path = cuts.cells.subspan(cut.inlet_index, cut.outlet_index - cut.inlet_index + 1);
    const auto crosses = [&](const CrossingCells& cells) {
      return std::ranges::any_of(path, [&](const CutCell& cell) { return cells.contains({cell.x, cell.y}); });
    };
    // Storms do not wrap round a global raster.
    const auto is_seam = [](const CutCell& a, const CutCell& b) { return std::abs(a.x - b.x) > 1; };
    if (cut.depth < min_cut_relief || crosses(walls) || crosses(culvert_cells) ||
        std::ranges::adjacent_find(path, is_seam) != path.end() ||
        is_near_any_cell(surface.context, cuts.cells[cut.crest_index], culvert_cells))
      continue;
    if (auto culvert = fitter.fit_crossing(path, drainage.cut_areas[i]))
      crossings.push_back({std::move(*culvert), cut.source == CutSource::burn ? "burn" : "automatic"});
  }
  return crossings;
}

void report_crossings(StageContext& stage, Output* output, const std::vector<Crossing>& crossings,
                      const std::vector<CulvertFlow>& flows) {
  std::vector<std::size_t> order(crossings.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](std::size_t i) { return std::abs(flows[i].peak_discharge); });
  const std::vector<Field> fields = get_layer_fields("crossings");
  std::optional<Layer> layer;
  if (output != nullptr) layer = output->create_layer("crossings", Geometry::line, fields);
  stage.set_report_value("water/crossing_count", crossings.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const Crossing& crossing = crossings[order[rank]];
    const CulvertFlow& flow = flows[order[rank]];
    const Row row = describe_crossing(rank + 1, crossing, flow);
    const auto get_position = [](const Culvert::Mouth& mouth) {
      return GridPoint{mouth.cells.front()[0] + 0.5, mouth.cells.front()[1] + 0.5};
    };
    std::array line{get_position(crossing.culvert.inlet), get_position(crossing.culvert.outlet)};
    if (flow.peak_discharge < 0) std::ranges::reverse(line);
    if (layer) layer->write_line(line, row);
    if (rank >= max_reported_crossing_count) continue;
    const std::string prefix = std::format("water/crossings/{}/", rank);
    for (std::size_t i = 0; i < fields.size(); ++i) stage.set_report_value(prefix + fields[i].name, row[i]);
    const auto [x, y] = stage.dem().georeference().to_crs(std::midpoint(line[0].x, line[1].x),
                                                          std::midpoint(line[0].y, line[1].y));
    stage.set_report_value(prefix + "x", x);
    stage.set_report_value(prefix + "y", y);
  }
}

}  // namespace thalweg
