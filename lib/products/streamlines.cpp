#include <array>
#include <cmath>
#include <format>
#include <numbers>

#include "algorithms/streamlines/line_stream.hpp"
#include "algorithms/streamlines/seeding.hpp"
#include "execution/cells.hpp"
#include "io/vector/features.hpp"
#include "io/vector/product_layers.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/catalogue.hpp"
#include "products/channels.hpp"
#include "products/drainage.hpp"
#include "products/global_grid.hpp"
#include "products/output_limit.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

const Option max_line_length{.name = "max-length",
                             .title = "Greatest line length",
                             .unit = "m",
                             .minimum = 0,
                             .above_minimum = true,
                             .help = "Ends each streamline after this distance."};

const Option seed_points{.name = "points",
                         .title = "Seed points",
                         .kind = OptionKind::points,
                         .help = "Where lines start. Each line keeps its point's attributes."};

const Option seed_spacing{.name = "spacing",
                          .title = "Seed grid spacing",
                          .unit = "m",
                          .minimum = 0,
                          .above_minimum = true,
                          .help = "Starts lines on a square grid, and follows each to its end."};

const Option separation{.name = "separation",
                        .title = "Separation of even lines",
                        .unit = "m",
                        .minimum = 0,
                        .above_minimum = true,
                        .help =
                            "Without --points or --spacing, lines cover the map about this far apart, and "
                            "end where they near another. By default, a hundredth of the map's longer side."};

const Option line_direction{
    .name = "direction",
    .title = "Direction",
    .kind = OptionKind::choice,
    .fallback = "down",
    .choices = {"down", "up", "both"},
    .help = "Which way lines run from their seeds. With both, each seed has two lines."};

const Option stop_at_channel{.name = "stop-at-channel",
                             .title = "Stop at the channel",
                             .kind = OptionKind::flag,
                             .help = "Ends downhill lines at the first channel cell."};

/// Three doubles for each vertex; and a feature's attributes, header and spatial index entry.
constexpr double bytes_per_vertex = 24;
constexpr double bytes_per_line = 150;
/// How many seeds are traced in advance to estimate the mean line length on the DEM itself.
constexpr std::size_t sample_seed_count = 1024;
/// The vertex count assumed for a line that ends at the first channel.
constexpr double hillslope_vertex_count = 16;

bool needs_uphill_field(const StageContext& stage) {
  return stage.get_string(line_direction) != "down" ||
         !(stage.has_option(seed_points) || stage.has_option(seed_spacing));
}

const Stage<TracingField> uphill_tracing_field_stage{
    "uphill course",
    {{&uphill_stage, &surface_stage}, {&line_direction, &seed_points, &seed_spacing}},
    {.nanoseconds_per_cell = 0, .result_bytes_per_cell = 10},
    [](StageContext& stage) {
      return TracingField::make_uphill(stage.get(uphill_stage), stage.get(surface_stage));
    },
    needs_uphill_field};

const Stage<Grid<std::uint8_t>> channel_cells_stage{
    "channel cells",
    {{&channel_stage}, {&stop_at_channel}},
    {.nanoseconds_per_cell = 1, .result_bytes_per_cell = 1},
    [](StageContext& stage) {
      const Network& network = stage.get(channel_stage);
      auto stop_cells = network.context.make_grid<std::uint8_t>(0);
      network.draw(stop_cells, [](std::size_t /*i*/) { return 1; });
      return stop_cells;
    },
    [](const StageContext& stage) { return stage.get_flag(stop_at_channel); }};

Spacing get_central_spacing(const StageContext& stage) {
  const Shape& shape = stage.georeference().shape();
  return stage.georeference().compute_spacings().at(static_cast<std::size_t>(shape.row_count / 2) *
                                                        shape.spacing_block_count() +
                                                    (shape.column_count / 2 >> shape.spacing_shift));
}

double count_lines(const StageContext& stage, double seed_count) {
  return seed_count * (stage.get_string(line_direction) == "both" ? 2 : 1);
}

/// `vertex_count` is the mean for one line.
double estimate_line_bytes(const StageContext& stage, double seed_count, double vertex_count) {
  return count_lines(stage, seed_count) * (bytes_per_line + bytes_per_vertex * vertex_count);
}

/// Throws an Error if the lines would exceed the output limit.
void check_line_output_size(const StageContext& stage, double seed_count, double vertex_count) {
  const bool has_points = stage.has_option(seed_points);
  check_output_size(estimate_line_bytes(stage, seed_count, vertex_count),
                    std::format("the {:.3g} lines from ", count_lines(stage, seed_count)) +
                        (has_points ? Message::option("points")
                                    : Message::option("spacing", stage.get_string(seed_spacing))),
                    (has_points ? Message("use fewer points") : "increase " + Message::option("spacing")) +
                        ", or shorten the lines with " + Message::option("max-length"));
}

/// A low estimate of the mean vertex count of a line, which needs no heights: a quarter of the DEM's side.
double estimate_vertex_count(const StageContext& stage) {
  double step_count = std::sqrt(static_cast<double>(stage.dem().shape().cell_count())) / 4;
  if (const auto max_length = stage.get_optional_number(max_line_length)) {
    const Spacing spacing = get_central_spacing(stage);
    step_count = std::min(step_count, *max_length / std::max(spacing.dx, spacing.dy));
  }
  if (stage.get_flag(stop_at_channel)) step_count = std::min(step_count, hillslope_vertex_count);
  return step_count + 2;
}

void check_line_options(const StageContext& stage, Layout& /*layout*/) {
  const std::array seeding_options{stage.has_option(seed_points), stage.has_option(seed_spacing),
                                   stage.has_option(separation)};
  if (std::ranges::count(seeding_options, true) > 1) {
    throw Error(Message::option("points") + ", " + Message::option("spacing") + " and " +
                    Message::option("separation") + " each choose the seeds",
                "set only one of them");
  }
  if (stage.get_flag(stop_at_channel) && stage.get_string(line_direction) == "up") {
    throw Error(Message::option("stop-at-channel") + " applies only to downhill lines",
                "use it with " + Message::option("direction", "down") + " or both");
  }
  if (stage.has_option(seed_spacing)) {
    const SeedGrid grid(stage.georeference().shape(), get_central_spacing(stage),
                        stage.get_number(seed_spacing));
    check_line_output_size(stage, grid.count(), estimate_vertex_count(stage));
  }
  // The minimum also bounds the output of evenly spaced lines, to about one vertex per cell. The 1 %
  // tolerance lets 3 m pass on cells that are nominally 1 m.
  if (stage.has_option(separation) &&
      stage.get_number(separation) < 0.99 * get_min_separation(get_central_spacing(stage))) {
    throw Error(Message::option("separation", stage.get_string(separation)) + " m is less than three cells",
                "increase it, or use " + Message::option("spacing") + " for denser lines");
  }
}

/// Traces streamlines and writes them as features.
class LineWriter {
 public:
  using SeedFunction = std::function<LinePoint(std::size_t index)>;

  LineWriter(StageContext& stage, Output& output, const std::vector<Field>& inherited = {})
      : stage_(stage),
        down_(TracingField::make_downhill(stage.get(drainage_stage))),
        layer_(output.create_layer("streamlines", Geometry::line_z, get_layer_fields("streamlines"),
                                   inherited)) {
    if (needs_uphill_field(stage)) up_ = stage.get(uphill_tracing_field_stage);
    settings_.max_length = stage.get_optional_number(max_line_length);
    if (stage.get_flag(stop_at_channel)) settings_.stop_cells = stage.get(channel_cells_stage);
  }

  /// Writes the lines from `count` seeds. `user_points` are the seeds if they come from a file. Otherwise,
  /// seeds in the sea or on nodata are skipped.
  void write_from_seeds(std::size_t count, const SeedFunction& get_seed,
                        std::span<const Point> user_points = {}) {
    const auto level = down_.height.map_for_reading();
    for (std::size_t i = 0; i < user_points.size(); ++i) {
      if (std::isnan(level[get_cell(get_seed(i))]))
        throw Error(user_points[i].name + " lies where the DEM has no data", "move or remove it");
    }
    const auto directions = list_directions();
    check_sampled_output_size(directions, count, get_seed, level);
    stream_lines(
        directions, level, {count, get_seed, user_points.empty()},
        [&](std::size_t index, std::size_t direction, const Line& line) {
          write_line(index + 1, directions[direction].field.uphill ? "up" : "down", line,
                     user_points.empty() ? Row{} : user_points[index].attributes);
        },
        stage_.progress());
  }

  /// Writes evenly spaced lines. A seed's two halves are joined, unless both directions are requested.
  void write_evenly_spaced() {
    const std::string direction = stage_.get_string(line_direction);
    const GridContext& context = down_.field.context;
    const double line_separation =
        stage_.get_optional_number(separation)
            .value_or(get_default_separation(context.shape(), context.get_central_spacing()));
    stage_.set_report_value("streamlines/separation_m", line_separation);
    if (settings_.max_length && direction != "both") *settings_.max_length /= 2;
    std::size_t count = 0;
    const auto emit = [&](const Line& uphill, const Line& downhill) {
      ++count;
      if (direction != "up")
        write_line(count, "down", direction == "both" ? downhill : join_lines(uphill, downhill));
      if (direction != "down")
        write_line(count, "up", direction == "both" ? uphill : join_lines(downhill, uphill));
    };
    trace_evenly_spaced(down_, *up_, line_separation, settings_, emit, stage_.progress());
  }

 private:
  [[nodiscard]] std::vector<LineDirection> list_directions() const {
    const std::string direction = stage_.get_string(line_direction);
    std::vector<LineDirection> directions;
    if (direction != "up") directions.push_back({down_, settings_});
    if (direction != "down") directions.push_back({*up_, {.max_length = settings_.max_length}});
    return directions;
  }

  /// Checks the output limit with the lengths of a sample of the lines, since winding valleys make lines far
  /// longer than estimate_vertex_count() assumes.
  void check_sampled_output_size(std::span<const LineDirection> directions, std::size_t count,
                                 const SeedFunction& get_seed, const HostView<const float>& level) const {
    // A line enters each cell at most once, so a small job cannot exceed the limit.
    const double max_line_bytes =
        bytes_per_line + bytes_per_vertex * static_cast<double>(down_.height.shape().cell_count());
    if (count <= sample_seed_count || 2 * static_cast<double>(count) * max_line_bytes <= max_output_bytes)
      return;
    std::vector<LinePoint> seeds(sample_seed_count);
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      // Multiples of the golden ratio cannot align with the columns of a seed grid, as a fixed stride can.
      const double fraction = std::fmod(static_cast<double>(i) * std::numbers::phi, 1.0);
      seeds[i] = get_seed(static_cast<std::size_t>(fraction * static_cast<double>(count)));
    }
    const Progress check_cancelled = make_subrange_progress(stage_.progress(), 0, 0);
    double vertex_count = 0;
    for (const auto& [field, settings] : directions)
      vertex_count += Lines(field, level, seeds, settings, check_cancelled).get_mean_vertex_count();
    check_line_output_size(stage_, static_cast<double>(count),
                           vertex_count / static_cast<double>(directions.size()));
  }

  [[nodiscard]] CellIndex get_cell(const LinePoint& point) const {
    return down_.height.shape().get_index(static_cast<int>(point.x), static_cast<int>(point.y));
  }

  static Line join_lines(const Line& before, const Line& after) {
    Line line{{before.vertices.rbegin(), before.vertices.rend() - 1},
              before.length + after.length,
              after.termination};
    line.vertices.append_range(after.vertices);
    return line;
  }

  void write_line(std::size_t seed, const char* direction, const Line& line, const Row& inherited = {}) {
    constexpr std::array termination_names{"outlet",  "sink",       "edge", "summit",
                                           "channel", "max-length", "",     "other-line"};
    vertices_.resize(line.vertices.size());
    std::ranges::transform(line.vertices, vertices_.begin(), [](const LinePoint& point) {
      return GridPoint{point.x, point.y, point.z};
    });
    layer_.write_line(
        vertices_,
        {seed, direction, line.length, std::abs(vertices_.front().z - vertices_.back().z),
         vertices_.size() - 1, termination_names.at(static_cast<std::size_t>(line.termination))},
        inherited);
  }

  StageContext& stage_;
  TracingField down_;
  std::optional<TracingField> up_;
  LineSettings settings_;
  Layer layer_;
  std::vector<GridPoint> vertices_;
};

void write_streamlines(StageContext& stage, Output& output) {
  if (stage.has_option(seed_points)) {
    const Points seeds = read_drainage_points(stage, seed_points);
    check_line_output_size(stage, static_cast<double>(seeds.points.size()), estimate_vertex_count(stage));
    output.set_expected_bytes(
        estimate_line_bytes(stage, static_cast<double>(seeds.points.size()), estimate_vertex_count(stage)));
    LineWriter(stage, output, seeds.fields)
        .write_from_seeds(
            seeds.points.size(),
            [&](std::size_t i) {
              return LinePoint{seeds.points[i].x, seeds.points[i].y};
            },
            seeds.points);
  } else if (stage.has_option(seed_spacing)) {
    const SeedGrid grid(stage.georeference().shape(), get_central_spacing(stage),
                        stage.get_number(seed_spacing));
    output.set_expected_bytes(estimate_line_bytes(stage, grid.count(), estimate_vertex_count(stage)));
    LineWriter(stage, output).write_from_seeds(static_cast<std::size_t>(grid.count()), [&](std::size_t i) {
      return grid[i];
    });
  } else {
    LineWriter(stage, output).write_evenly_spaced();
  }
}

}  // namespace

std::vector<ProductDefinition> define_streamlines_products() {
  return {
      {.product = {.name = "streamlines",
                   .title = "Streamlines",
                   .group = "Streamlines",
                   .storage = Storage::vector,
                   .style = Style::lines,
                   .help =
                       "The paths that water takes, as 3-D lines with their length, drop and the reason that "
                       "they end: from your points, from a grid, or by default evenly spaced for a map.",
                   .example = "--points spills.csv --stop-at-channel"},
       .dependencies = {{&drainage_stage, &uphill_tracing_field_stage, &channel_cells_stage},
                        {&seed_points, &seed_spacing, &separation, &line_direction, &max_line_length,
                         &stop_at_channel}},
       .write = write_streamlines,
       .configure_layout = check_line_options}};
}

}  // namespace thalweg
