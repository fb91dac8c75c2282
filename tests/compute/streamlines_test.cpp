#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "algorithms/fields/fields.hpp"
#include "algorithms/fields/tubes.hpp"
#include "algorithms/streamlines/seeding.hpp"
#include "algorithms/streamlines/traced_fields.hpp"
#include "grid/angles.hpp"
#include "support/landforms.hpp"
#include "support/test_selection.hpp"
#include "thalweg/error.hpp"

namespace thalweg::testing {
namespace {

TracingField make_downhill_field(const Terrain& terrain) {
  return TracingField::make_downhill(compute_drainage(prepare_surface(terrain)));
}

TracingField make_uphill_field(const Terrain& terrain) {
  const Surface surface = prepare_surface(terrain);
  return TracingField::make_uphill(compute_uphill_flow(surface), surface);
}

Terrain make_plane(int size, double angle, const Spacing& spacing = {}) {
  return make_terrain(
      size, size,
      [=](int x, int y) {
        return 100 - 0.1 * (x * spacing.dx * std::cos(angle) + y * spacing.dy * std::sin(angle));
      },
      spacing);
}

Terrain make_hills(int size) {
  return make_terrain(size, size,
                      [](int x, int y) { return 20 * sample_fractal_noise(5, x, y, 40) + 0.4 * (x + y); });
}

std::vector<Line> trace_lines(const TracingField& tracing_field, const std::vector<LinePoint>& seeds,
                              const LineSettings& settings = {}) {
  Lines lines(tracing_field, tracing_field.height.map_for_reading(), seeds, settings);
  std::vector<Line> traced_lines;
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    if (lines.starts_on_land(i)) traced_lines.push_back(lines.get_line(i));
  }
  return traced_lines;
}

std::vector<LinePoint> make_grid_seeds(const TracingField& tracing_field, double spacing_cells) {
  const SeedGrid grid(tracing_field.height.shape(), {}, spacing_cells);
  std::vector<LinePoint> seeds(static_cast<std::size_t>(grid.count()));
  for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = grid[i];
  return seeds;
}

/// Returns the maximum deviation, in cells, of 200-cell lines from the contours of `stream_function`.
double measure_deviation(const TracingField& tracing_field, const std::vector<LinePoint>& seeds,
                         const std::function<double(double, double)>& stream_function) {
  double max_deviation = 0;
  for (const Line& line : trace_lines(tracing_field, seeds, {.max_length = 200})) {
    EXPECT_EQ(line.termination, TERMINATION_MAX_LENGTH);
    const double start = stream_function(line.vertices[0].x, line.vertices[0].y);
    for (const auto& [x, y, z] : line.vertices) {
      const double gradient = std::hypot(stream_function(x + 1e-6, y) - stream_function(x, y),
                                         stream_function(x, y + 1e-6) - stream_function(x, y)) /
                              1e-6;
      max_deviation = std::max(max_deviation, std::abs(stream_function(x, y) - start) / gradient);
    }
  }
  return max_deviation;
}

std::vector<LinePoint> make_arc_seeds(double radius, double first_angle, double last_angle) {
  std::vector<LinePoint> seeds;
  for (int i = 0; i <= 400; ++i) {
    const double angle = first_angle + (last_angle - first_angle) * i / 400;
    seeds.push_back({250.5 + radius * std::cos(angle), 250.5 + radius * std::sin(angle)});
  }
  return seeds;
}

TEST(Lines, FollowAPlaneAtAnyAngle) {
  for (const double angle : {0.0, 30 * degree, 45 * degree, 100 * degree, 200 * degree, 290 * degree}) {
    const auto stream_function = [=](double x, double y) {
      return y * std::cos(angle) - x * std::sin(angle);
    };
    EXPECT_LE(measure_deviation(make_downhill_field(make_plane(501, angle)), make_arc_seeds(9.7, 0, 6),
                                stream_function),
              0.25);
  }
}

TEST(Lines, FollowACone) {
  const auto cone = make_terrain(501, 501, [](int x, int y) { return 400 - std::hypot(x - 250, y - 250); });
  const auto stream_function = [](double x, double y) { return std::atan2(y - 250.5, x - 250.5); };
  EXPECT_LE(measure_deviation(make_downhill_field(cone), make_arc_seeds(20, -3, 3), stream_function), 0.25);
  EXPECT_LE(measure_deviation(make_downhill_field(cone), make_arc_seeds(10, -3, 3), stream_function), 0.25);
  EXPECT_LE(measure_deviation(make_uphill_field(cone), make_arc_seeds(220, -3, 3), stream_function), 0.25);
}

TEST(Lines, FollowASaddleDownIntoItsValley) {
  for (const double offset : {0.0, 0.3}) {
    const auto saddle = make_downhill_field(make_terrain(501, 501, [=](int x, int y) {
      return 1e-3 * (std::pow(y - 250 - offset, 2) - std::pow(x - 250, 2));
    }));
    const auto stream_function = [=](double x, double y) { return (x - 250.5) * (y - 250.5 - offset); };
    EXPECT_LE(measure_deviation(saddle, make_arc_seeds(180, 75 * degree, 88 * degree), stream_function),
              0.25);
    EXPECT_LE(measure_deviation(saddle, make_arc_seeds(20, -1, 1), stream_function), 0.25);
  }
}

TEST(Lines, UseGroundDistancesOnRectangularCells) {
  const auto tracing_field =
      make_downhill_field(make_plane(100, 30 * degree, make_rectangular_spacing(2, 3)));
  const Line line = trace_lines(tracing_field, {{0.2, 0.1}}, {.max_length = 150}).at(0);
  EXPECT_EQ(line.length, 150);
  EXPECT_NEAR(line.vertices.back().x, 0.2 + 150 * std::cos(30 * degree) / 2, 0.01);
  EXPECT_NEAR(line.vertices.back().y, 0.1 + 150 * std::sin(30 * degree) / 3, 0.01);
  EXPECT_NEAR(line.vertices.front().z - line.vertices.back().z, 15, 1e-3);
}

LABELLED_TEST(oclgrind, Lines, EndAtTheCentreOfAStopCell) {
  const auto tracing_field = make_downhill_field(make_plane(8, 0));
  const auto stop_cells = tracing_field.field.context.make_grid<std::uint8_t>(0);
  stop_cells.map_for_update()[stop_cells.shape().get_index(5, 2)] = 1;
  const auto lines = trace_lines(tracing_field, {{1.5, 2.5}, {1.5, 4.25}}, {.stop_cells = stop_cells});
  EXPECT_EQ(lines[0].termination, TERMINATION_STOP_CELL);
  EXPECT_EQ(lines[0].length, 4);
  EXPECT_EQ(lines[1].termination, TERMINATION_OUTLET);
  EXPECT_EQ(lines[1].length, 6.5);
}

TEST(Lines, EndInKeptSinksAndOnSummits) {
  const auto terrain = make_terrain(
      41, 21, [](int x, int y) { return 20 + 9 * std::sin(x * 9 * degree) * std::sin(y * 9 * degree); });
  const Line downhill_line = trace_lines(
      TracingField::make_downhill(compute_drainage(prepare_surface(terrain), {.keep_deeper_than = 1})),
      {{18.3, 8.2}})[0];
  EXPECT_EQ(downhill_line.termination, TERMINATION_SINK);
  EXPECT_EQ(downhill_line.vertices.back().x, 30.5);
  const Line uphill_line = trace_lines(make_uphill_field(terrain), {{18.3, 8.2}})[0];
  EXPECT_EQ(uphill_line.termination, TERMINATION_SUMMIT);
  EXPECT_EQ(uphill_line.vertices.back().z, 29);
}

TEST(Lines, RunContinuouslyDownhillToAnOutletOnRandomTerrain) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const auto tracing_field = make_downhill_field(make_random_terrain(seed, 50));
    for (const Line& line : trace_lines(tracing_field, make_grid_seeds(tracing_field, 1.7))) {
      ASSERT_EQ(line.termination, TERMINATION_OUTLET) << seed;
      const auto is_discontinuous = [](const LinePoint& a, const LinePoint& b) {
        return !(b.z <= a.z && std::abs(b.x - a.x) < 1.001 && std::abs(b.y - a.y) < 1.001);
      };
      ASSERT_EQ(std::ranges::adjacent_find(line.vertices, is_discontinuous), line.vertices.end()) << seed;
    }
  }
}

TEST(Lines, AreTheSameInOnePassAndInBatchesShorterThanALine) {
  const auto tracing_field = make_downhill_field(make_hills(90));
  const auto trace_coordinates = [&](const LineSettings& settings) {
    std::vector<double> values;
    for (const Line& line : trace_lines(tracing_field, make_grid_seeds(tracing_field, 7), settings)) {
      for (const auto& [x, y, z] : line.vertices) values.insert(values.end(), {x, y, z, line.length});
    }
    return values;
  };
  EXPECT_EQ(
      trace_coordinates({}),
      trace_coordinates({.max_batch_steps = 60, .schedule = {.worker_count = 3, .max_step_count = 11}}));
  for (const std::size_t expected_max_steps : {5, 1000})
    EXPECT_EQ(trace_coordinates({}), trace_coordinates({.expected_max_steps = expected_max_steps}));
}

TEST(EvenLines, CoverTheGridAndKeepTheirSeparation) {
  const auto terrain = make_hills(150);
  std::vector<std::vector<LinePoint>> lines;
  trace_evenly_spaced(make_downhill_field(terrain), make_uphill_field(terrain), 10, {},
                      [&](const Line& uphill_line, const Line& downhill_line) {
                        lines.push_back(uphill_line.vertices);
                        lines.back().insert(lines.back().end(), downhill_line.vertices.begin(),
                                            downhill_line.vertices.end());
                      });
  const auto find_min_distance = [](const LinePoint& from,
                                    std::span<const std::vector<LinePoint>> other_lines) {
    double min_distance = INFINITY;
    for (const auto& line : other_lines) {
      for (const LinePoint& to : line)
        min_distance = std::min(min_distance, std::hypot(to.x - from.x, to.y - from.y));
    }
    return min_distance;
  };
  for (std::size_t i = 0; i < lines.size(); ++i) {
    for (const LinePoint& vertex : lines[i])
      ASSERT_GT(find_min_distance(vertex, std::span(lines).first(i)), 3.5);
  }
  for (const LinePoint& position : make_grid_seeds(make_downhill_field(terrain), 5))
    ASSERT_LT(find_min_distance(position, lines), 17);
}

/// Returns the relative differences in the cells where `expected` is not NaN.
std::vector<double> get_relative_errors(const Grid<float>& actual, const Grid<float>& expected) {
  const HostGrid actual_cells(actual);
  const HostGrid expected_cells(expected);
  std::vector<double> errors;
  for (std::size_t i = 0; i < actual_cells.values.size(); ++i) {
    EXPECT_EQ(std::isnan(actual_cells.values[i]), std::isnan(expected_cells.values[i]));
    if (!std::isnan(expected_cells.values[i]))
      errors.push_back(std::abs(actual_cells.values[i] / expected_cells.values[i] - 1));
  }
  return errors;
}

// Oclgrind misroutes links in vector code, so the vector packets are tested on a plane, which has none.
LABELLED_TEST(oclgrind, TracedFields, CountTheUpslopeCellsOfAPlane) {
  const auto fields = trace_fields(make_downhill_field(make_plane(6, 0)),
                                   {.seeds_per_cell = 1, .schedule = QueueSchedule{.worker_count = 1}});
  EXPECT_EQ(HostGrid(fields.area)(4, 2), 5);
  EXPECT_NEAR(HostGrid(fields.mean_length)(4, 2), 4.5 / 2, 0.02);
}

/// Returns the median relative difference from the sweep with 1, 9 and 144 seeds per cell: the larger of that
/// of area and that of mean length.
std::vector<double> compare_with_sweep(const TracingField& tracing_field) {
  const auto area = accumulate_area(tracing_field.field).area;
  const auto length = compute_mean_length(tracing_field.field);
  std::vector<double> differences;
  for (const int seeds_per_cell : {1, 9, 144}) {
    const auto traced = trace_fields(tracing_field, {.seeds_per_cell = seeds_per_cell});
    differences.push_back(std::max(get_quantile(get_relative_errors(traced.area, area), 0.5),
                                   get_quantile(get_relative_errors(traced.mean_length, length), 0.5)));
  }
  return differences;
}

TEST(TracedFields, ConvergeOnTheSweepOnSmoothTerrain) {
  const auto dome = make_terrain(
      96, 96, [](int x, int y) { return 200 - 0.01 * (std::pow(x - 40.3, 2) + 2 * std::pow(y - 50.1, 2)); });
  const auto differences = compare_with_sweep(make_downhill_field(dome));
  EXPECT_LT(differences[1], differences[0] / 3);
  EXPECT_LT(differences[2], differences[1] / 3);
  EXPECT_LT(differences[2], 0.003);
}

// The sweep blurs streaks narrower than a cell, which particles keep.
TEST(TracedFields, ApproachTheSweepOnRoughTerrain) {
  for (const TracingField& tracing_field :
       {make_downhill_field(make_hills(96)), make_uphill_field(make_hills(96))}) {
    const auto differences = compare_with_sweep(tracing_field);
    EXPECT_TRUE(std::ranges::is_sorted(differences, std::greater{}));
    EXPECT_LT(differences[2], 0.07);
  }
}

LABELLED_TEST(oclgrind, TracedFields, LinkSkipsCountEveryCellOfARun) {
  // A flat ditch, one cell wide, drains along a run of links longer than a link skip.
  const auto ditch = make_downhill_field(make_terrain(40, 3, [](int x, int y) {
    return y != 1 || x == 0 ? 9 : x == 39 ? 1 : 2;
  }));
  const auto source = make_grid(ditch.field.context, [](int x, int y) { return x == 1 && y == 1; });
  const HostGrid reached(trace_weights(ditch, source,
                                       {.seeds_per_cell = 1,
                                        .jitter = 1,
                                        .max_length = 34,
                                        .schedule = QueueSchedule{.worker_count = 2, .group_size = 64}}));
  for (int x = 1; x < 40; ++x) EXPECT_EQ(reached(x, 1), x <= 35 ? 1 : 0) << x;
}

TEST(TracedFields, LinkSkipsMatchTheSweepOnAFlat) {
  // All flow on the flat follows cardinal and diagonal links, on which both methods are exact.
  const auto pond = make_downhill_field(make_terrain(
      90, 50, [](int x, int y) { return x == 89 && y == 20           ? 1
                                        : x % 89 == 0 || y % 49 == 0 ? 9
                                                                     : 2; },
      make_rectangular_spacing(2, 3)));
  const auto traced = trace_fields(pond, {.seeds_per_cell = 64});
  EXPECT_LT(get_quantile(get_relative_errors(traced.area, accumulate_area(pond.field).area), 0.9), 0.002);
  EXPECT_LT(get_quantile(get_relative_errors(traced.mean_length, compute_mean_length(pond.field)), 0.9),
            0.01);
}

TEST(TracedFields, MaxLengthLimitsSpecificArea) {
  const auto tracing_field =
      make_downhill_field(make_plane(100, 30 * degree, make_rectangular_spacing(2, 3)));
  const auto fields = trace_fields(tracing_field, {.seeds_per_cell = 64, .max_length = 100});
  EXPECT_NEAR(HostGrid(compute_specific_area(tracing_field.field, fields.area))(90, 90), 100, 1.5);
  EXPECT_NEAR(HostGrid(fields.mean_length)(90, 90), 50, 1);
}

LABELLED_TEST(slow, TracedFields, JitterGivesTheDocumentedPlumeWidthWithoutDrift) {
  for (const double angle : {0.0, 20 * degree, 60 * degree}) {
    const auto tracing_field = make_downhill_field(make_plane(200, angle));
    const auto source =
        make_grid(tracing_field.field.context, [](int x, int y) { return x == 20 && y == 20; });
    const HostGrid plume(trace_weights(tracing_field, source, {.seeds_per_cell = 2000, .jitter = 1}));
    std::array<double, 3> moments{};
    for (int y = 0; y < 200; ++y) {
      for (int x = 0; x < 200; ++x) {
        if (std::abs((x - 20) * std::cos(angle) + (y - 20) * std::sin(angle) - 144) > 3) continue;
        const double lateral_offset = (y - 20) * std::cos(angle) - (x - 20) * std::sin(angle);
        for (int power = 0; power < 3; ++power)
          moments.at(power) += plume(x, y) * std::pow(lateral_offset, power);
      }
    }
    EXPECT_NEAR(moments[1] / moments[0], 0, 0.3);
    EXPECT_NEAR(std::sqrt(moments[2] / moments[0]), 12.0 / 3, 0.3);
  }
}

TEST(TracedFields, JitterNeverStallsOrLoops) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    // A ditch around the terrain leads all particles to one outlet, where each must be counted once.
    const auto rough = HostGrid(make_random_terrain(seed, 40).height);
    const auto walled = make_terrain(rough.column_count + 6, rough.row_count + 6, [&](int x, int y) {
      const int inset = std::min({x, y, rough.column_count + 5 - x, rough.row_count + 5 - y});
      if (y == 1 && x < 2) return -1e4 + x * 9e3;
      if (inset < 3) return inset == 0 ? 2e4 : 1e4 / inset;
      return std::isnan(rough(x - 3, y - 3)) ? 1.0 : rough(x - 3, y - 3);
    });
    const auto tracing_field = make_downhill_field(walled);
    const auto interior_weights = make_grid(walled.context, [&](int x, int y) {
      return x > 2 && y > 2 && x < rough.column_count + 3 && y < rough.row_count + 3;
    });
    const HostGrid area(trace_weights(tracing_field, interior_weights,
                                      {.seeds_per_cell = 4, .jitter = 1, .random_seed = seed}));
    EXPECT_FLOAT_EQ(area(0, 1), static_cast<float>(rough.values.size())) << seed;
    EXPECT_FLOAT_EQ(std::ranges::max(area.values), area(0, 1)) << seed;
  }
}

TEST(TracedFields, BitsDependOnTheRandomSeedAndNotTheSchedule) {
  const auto tracing_field = make_downhill_field(make_hills(70));
  const auto trace_values = [&](std::uint32_t random_seed, const std::optional<QueueSchedule>& schedule) {
    const auto fields = trace_fields(tracing_field, {5, 0.7, 80, random_seed, schedule});
    return std::pair{HostGrid(fields.area).values, HostGrid(fields.mean_length).values};
  };
  const auto expected = trace_values(1, {});
  EXPECT_EQ(expected,
            trace_values(1, QueueSchedule{.worker_count = 7, .seeds_per_batch = 3, .max_step_count = 2}));
  EXPECT_EQ(expected, trace_values(1, QueueSchedule{.worker_count = 3, .group_size = 64}));
  EXPECT_NE(expected, trace_values(2, {}));
}

TEST(TracedFields, WeightsKeepTheirSignsAndTheirSmallValues) {
  const auto tracing_field = make_downhill_field(make_plane(8, 0));
  const std::array<double, 8> row{1e-3, 2, -5, NAN, 1, 0, 1e5, 0};
  const HostGrid sums(trace_weights(
      tracing_field, make_grid(tracing_field.field.context, [&](int x, int) { return row.at(x); }), {}));
  double expected = 0;
  for (int x = 0; x < 8; ++x) {
    expected += std::isnan(row.at(x)) ? 0 : row.at(x);
    EXPECT_NEAR(sums(x, 3), expected, 1e-4 * std::abs(expected));
  }
}

TEST(TracedFields, SumsExceedThirtyTwoBits) {
  const auto tracing_field = make_downhill_field(make_terrain(41, 41, make_valley(41)));
  const auto fields = trace_fields(tracing_field, {.seeds_per_cell = 1024});
  EXPECT_NEAR(HostGrid(fields.area)(20, 40) / HostGrid(accumulate_area(tracing_field.field).area)(20, 40), 1,
              1e-3);
  EXPECT_NEAR(
      HostGrid(fields.mean_length)(20, 40) / HostGrid(compute_mean_length(tracing_field.field))(20, 40), 1,
      1e-2);
}

TEST(TracedFields, TooManyParticlesThrow) {
  EXPECT_NO_THROW(check_traceable({45000, 45000}, 9));
  EXPECT_THROW(check_traceable({45000, 45000}, 200), ParticleLimitError);
  EXPECT_THROW(check_traceable({47000, 47000}, 1), ParticleLimitError);
}

}  // namespace
}  // namespace thalweg::testing
