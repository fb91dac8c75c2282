#include "products/breaches.hpp"

#include <algorithm>
#include <cmath>

#include "algorithms/drainage/flow.h"
#include "algorithms/landscape_program.hpp"
#include "grid/neighbours.hpp"
#include "io/vector/features.hpp"
#include "io/vector/product_layers.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/catalogue.hpp"
#include "products/common_options.hpp"
#include "products/drainage.hpp"

namespace thalweg {
namespace {

const Option bank_width{
    .name = "bank-width",
    .title = "Widest bank to cross",
    .unit = "m",
    .fallback = "40",
    .minimum = 0,
    .maximum = 1000,
    .advanced = true,
    .help =
        "A stream that ponds behind a road or bank is led straight through it when lower "
        "ground lies this near and a culvert is likely. With 0 it overflows at the lowest point."};

const Option burn{.name = "burn",
                  .title = "Streams and culverts to follow",
                  .kind = OptionKind::lines,
                  .advanced = true,
                  .help = "Lines that flow must follow, in any CRS and drawn either way."};

const Option barriers{
    .name = "barriers",
    .title = "Levees and walls",
    .kind = OptionKind::lines,
    .advanced = true,
    .help = "Lines or polygon outlines that no automatic cut may cross. Water can still overflow them."};

std::vector<std::vector<Vertex>> read_option_lines(StageContext& stage, const Option& option,
                                                   bool includes_outlines) {
  std::vector<std::vector<Vertex>> lines;
  if (!stage.has_option(option)) return lines;
  for (const auto& line : read_lines(stage.get_string(option), stage.georeference(), includes_outlines)) {
    lines.emplace_back();
    for (const GridPoint& point : line) lines.back().push_back({point.x, point.y});
  }
  return lines;
}

/// The centres of a cut's cells. An automatic cut is straight, and has only its ends.
std::vector<GridPoint> get_cut_line(const Cuts& cuts, const Cut& cut) {
  const std::size_t stride = cut.source == CutSource::automatic ? cut.outlet_index - cut.inlet_index : 1;
  std::vector<GridPoint> line;
  for (auto i = cut.inlet_index; i <= cut.outlet_index; i += stride)
    line.push_back({cuts.cells[i].x + 0.5, cuts.cells[i].y + 0.5, cuts.cells[i].height});
  return line;
}

double measure_cut_line(const GridContext& context, const std::vector<GridPoint>& line) {
  double length = 0;
  for (std::size_t i = 1; i < line.size(); ++i) {
    length += context.get_distance(static_cast<int>(line[i].x), static_cast<int>(line[i].y),
                                   line[i].x - line[i - 1].x, line[i].y - line[i - 1].y);
  }
  return length;
}

void write_conditioned(StageContext& stage, Output& output) {
  const Surface& surface = stage.get(surface_stage);
  const Shape& shape = surface.context.shape();
  const auto lowered_grid = apply_cuts(surface.context, surface.height, stage.get(drainage_stage).cuts);
  const StoredHeights& stored = stage.get(stored_heights_stage);
  const auto lowered = lowered_grid.map_for_reading();
  const auto original = stage.get(terrain_stage).height.map_for_reading();
  const auto stored_floats =
      stored.float_heights.empty() ? HostView<const float>() : stored.float_heights.map_for_reading();
  const double unit_metres = stage.dem().height_unit().metres;
  output.write_band<float>([&](int y, std::span<float> row) {
    CellIndex cell = shape.get_index(0, y);
    for (float& height : row) {
      // An unchanged cell keeps its stored value, which a conversion from metres would round.
      if (std::isnan(original[cell])) {
        height = NAN;
      } else if (lowered[cell] == original[cell] && !stored_floats.empty()) {
        height = stored_floats[cell];
      } else {
        height = static_cast<float>(lowered[cell] / unit_metres);
      }
      ++cell;
    }
  });
}

/// The values of `grid` in Cuts::cells.
template <class T>
SpillableVector<T> gather_cut_cells(const GridContext& context, const Grid<T>& grid, const Cuts& cuts) {
  auto values = context.make_vector<T>(cuts.cells.size());
  gather_cells(
      context, landscape_program, grid, values.size(),
      [&](std::size_t i) { return context.shape().get_index(cuts.cells[i].x, cuts.cells[i].y); },
      [&](std::size_t i, T value) { values[i] = value; });
  return values;
}

SpillableVector<CutFlow> measure_cut_flows(StageContext& stage) {
  const Accumulation& accumulation = stage.get(accumulation_stage);
  const Drainage& drainage = stage.get(drainage_stage);
  const Cuts& cuts = drainage.cuts;
  if (cuts.breaches.empty()) return {};
  const GridContext& context = drainage.field.context;
  const Shape& shape = context.shape();
  const auto areas = measure_cut_areas(context, accumulation.area, cuts);
  const auto outflows = gather_cut_cells(context, accumulation.main_outflow, cuts);
  const auto get_cell = [&](std::size_t i) { return shape.get_index(cuts.cells[i].x, cuts.cells[i].y); };
  return context.generate_vector(cuts.breaches.size(), [&](std::size_t i) {
    const Cut cut = cuts.breaches[i];
    const int outflow = outflows[cut.crest_index];
    return CutFlow{areas[i], cut.crest_index > cut.inlet_index && outflow < FLAT &&
                                 get_neighbour_index(shape, get_cell(cut.crest_index), outflow) ==
                                     get_cell(cut.crest_index - 1)};
  });
}

}  // namespace

const Option culverts_option{
    .name = "culverts",
    .title = "Culverts with sizes",
    .kind = OptionKind::lines,
    .advanced = true,
    .help =
        "Lines from mouth to mouth, which flow follows. Storms need a field \"diameter\", or \"width\" and "
        "\"height\", in metres unless its name has a unit."};

std::vector<const Option*> append_cut_options(std::vector<const Option*> options) {
  options.insert(options.end(), {&bank_width, &burn, &culverts_option, &barriers});
  return options;
}

CutSettings read_cut_settings(StageContext& stage) {
  CutSettings settings{.bank_width = stage.get_number(bank_width),
                       .burn_lines = read_option_lines(stage, burn, false)};
  settings.burn_lines.append_range(read_option_lines(stage, culverts_option, false));
  if (settings.bank_width > 0 || !settings.burn_lines.empty())
    settings.barrier_lines = read_option_lines(stage, barriers, true);
  return settings;
}

void report_cuts(StageContext& stage, const Cuts& cuts) {
  stage.set_report_value("drainage/banks_crossed",
                         std::ranges::count(cuts.breaches, CutSource::automatic, &Cut::source));
  stage.set_report_value("drainage/breaches", cuts.breaches.size());
}

SpillableVector<float> measure_cut_areas(const GridContext& context, const Grid<float>& area,
                                         const Cuts& cuts) {
  const auto areas = gather_cut_cells(context, area, cuts);
  return context.generate_vector(cuts.breaches.size(), [&](std::size_t index) {
    const Cut cut = cuts.breaches[index];
    // The end cells are left out, since other flow passes through them.
    float max_area = areas[cut.crest_index];
    for (auto i = cut.inlet_index + 1; i < cut.outlet_index; ++i) max_area = std::max(max_area, areas[i]);
    return max_area;
  });
}

const Stage<SpillableVector<CutFlow>> cut_flow_stage{
    "breach flows", {{&drainage_stage, &accumulation_stage}}, {.nanoseconds_per_cell = 0}, measure_cut_flows};

void write_breach_layer(StageContext& stage, Output& output) {
  const Drainage& drainage = stage.get(drainage_stage);
  const auto& flows = stage.get(cut_flow_stage);
  const GridContext& context = drainage.field.context;
  const Cuts& cuts = drainage.cuts;
  const Layer layer = output.create_layer("breaches", Geometry::line_z, get_layer_fields("breaches"));
  std::int64_t id = 0;
  for (const Cut cut : cuts.breaches) {
    auto line = get_cut_line(cuts, cut);
    const auto [area, is_reversed] = flows[id];
    if (is_reversed) std::ranges::reverse(line);
    layer.write_line(line, {++id, measure_cut_line(context, line), cut.depth, area,
                            cut.source == CutSource::burn ? "burn" : "automatic"});
  }
}

std::vector<ProductDefinition> define_breaches_products() {
  return {
      {.product = {.name = "breaches",
                   .title = "Breaches",
                   .group = "Drainage",
                   .storage = Storage::vector,
                   .style = Style::lines,
                   .help =
                       "A line for each cut through a road or bank, drawn downstream, with its length, its "
                       "depth, the area led through it and its source: automatic or burn.",
                   .example = "--barriers levees.gpkg",
                   .layers = {"breaches"}},
       .dependencies = {{&drainage_stage, &cut_flow_stage}},
       .write = write_breach_layer},
      {.product =
           {.name = "conditioned",
            .title = "Conditioned DEM",
            .group = "Drainage",
            .unit = "m",
            .style = Style::elevation,
            .help = "The surface that flow is routed over, in the DEM's own unit: the DEM with its breaches "
                    "and burned lines cut. Depressions are not filled.",
            .example = "--burn culverts.gpkg"},
       .dependencies = {{&terrain_stage, &stored_heights_stage, &surface_stage, &drainage_stage}},
       .write = write_conditioned,
       .configure_layout = [](const StageContext& stage, Layout& layout) {
         layout.bands.front().unit = stage.dem().height_unit().name;
       }}};
}

}  // namespace thalweg
