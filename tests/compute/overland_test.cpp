#include "algorithms/water/overland.hpp"
#include "water_support.hpp"

namespace thalweg::testing {
namespace {

/// The height of a channel's sides, which water never reaches.
constexpr double wall_height = 50;

BoundaryInputs hold_level(CellCoordinates cell, TimeSeries level) {
  return {.regions = {{Boundary::Kind::level, {cell}, std::move(level)}}};
}

/// Runs `flow` for `seconds` more, and returns its mean outflow in that time.
double measure_outflow(OverlandSolver& flow, double seconds) {
  const double earlier_outflow = flow.compute_balance().outflow;
  flow.run(flow.get_time() + seconds);
  return (flow.compute_balance().outflow - earlier_outflow) / seconds;
}

class Water : public RaisedBedTest {
 protected:
  /// Returns the depths in a frictionless flume of 400 m, after a dam at 200 m has released water 2 m deep.
  static std::vector<float> break_dam(double downstream_depth, double seconds, bool is_along_row) {
    const auto flume =
        make_raised_terrain(is_along_row ? 400 : 1, is_along_row ? 1 : 400, 1, [](int, int) { return 0; });
    const auto depth =
        make_grid(flume.context, [&](int x, int y) { return x + y < 200 ? 2 : downstream_depth; });
    OverlandSolver flow(flume, {.manning = {0}, .initial_depth = depth});
    flow.run(seconds);
    const HostGrid result(flow.get_level());
    return {result.values.begin(), result.values.end()};
  }
};
INSTANTIATE_TEST_SUITE_P(Raised, Water, ::testing::Values(0.0, 3000.0));

TEST_P(Water, LakeWithIslandsStaysAtRest) {
  // A wall separates the lake from the open edges.
  const auto enclosed_lake = make_raised_terrain(37, 21, 2, [](int x, int y) {
    return x % 36 == 0 || y % 20 == 0 ? wall_height : get_rough_bed_height(x, y);
  });
  const auto initial_depth = make_grid(enclosed_lake.context, [](int x, int y) {
    return x % 36 == 0 || y % 20 == 0 ? 0 : std::max(-get_rough_bed_height(x, y), 0.0);
  });
  OverlandSolver overland(enclosed_lake, {.initial_depth = initial_depth});
  overland.run(170);
  EXPECT_GT(overland.get_step_count(), 1000);
  const HostGrid expected_depth(initial_depth);
  EXPECT_TRUE(std::equal(expected_depth.values.begin(), expected_depth.values.end(),
                         HostGrid(overland.get_level()).values.begin()));
  EXPECT_EQ(find_range(overland.compute_flow().discharge), std::pair(0.0F, 0.0F));
}

TEST_P(Water, HunterWaveRunsOverDryGround) {
  const auto plain = make_raised_terrain(201, 1, 25, [](int, int) { return 0; });
  const auto get_exact_depth = [](int column, double time) {
    return std::pow(7.0 / 3 * 1e-4 * 0.16 * std::max(0.4 * time - 25 * column, 0.0), 3.0 / 7);
  };
  std::vector<double> times;
  std::vector<double> levels;
  for (int time = 0; time <= 3600; time += 10) {
    times.push_back(time);
    levels.push_back(GetParam() + get_exact_depth(0, time));
  }
  OverlandSolver flow(
      plain, {.manning = {0.01},
              .boundaries = hold_level({0, 0}, {times, levels, TimeSeries::Interpolation::interpolate})});
  flow.run(3600);
  EXPECT_LT(std::abs(flow.compute_balance().get_relative_error()), 1e-6);
  const HostGrid depth(flow.get_level());
  double squared_error_sum = 0;
  for (int x = 1; x <= 200; ++x) squared_error_sum += std::pow(depth(x, 0) - get_exact_depth(x, 3600), 2);
  record_property("rmse", std::sqrt(squared_error_sum / 200));
  EXPECT_LT(std::sqrt(squared_error_sum / 200), 0.005);
}

LABELLED_TEST_P(slow, Water, VCatchmentReachesItsEquilibriumDischarge) {
  const auto get_channel_distance = [](int x) { return std::max(std::abs(x - 80.5) * 10 - 10, 0.0); };
  const auto valley = make_raised_terrain(
      162, 100, 10, [&](int x, int y) { return 0.05 * get_channel_distance(x) - 0.02 * 10 * y; });
  OverlandSolver flow(valley, {.rain = {TimeSeries(10.8 * mm_per_h)},
                               .manning = {1, make_grid(valley.context, [&](int x, int) {
                                             return get_channel_distance(x) > 0 ? 0.015 : 0.15;
                                           })}});
  flow.run(3 * 3600 - 60);
  const double discharge = measure_outflow(flow, 60);
  record_property("discharge", discharge);
  EXPECT_NEAR(discharge, 4.86, 0.005 * 4.86);
  EXPECT_LT(std::abs(flow.compute_balance().get_relative_error()), 1e-6);
}

LABELLED_TEST_P(slow, Water, RainOnAPlaneReachesNormalDepthWithoutOscillation) {
  for (const double slope : {0.01, 0.4}) {
    const auto plane = make_raised_terrain(100, 3, 1, [&](int x, int) { return -slope * x; });
    OverlandSolver flow(plane, {.rain = {TimeSeries(50 * mm_per_h)}, .manning = {0.05}});
    const Buffer<CellCoordinates> outlet(get_test_device(), std::vector<CellCoordinates>{{99, 1}});
    std::vector<float> late_levels;
    flow.run(3600, {{7, [&](double time) {
                       if (time > 3000) late_levels.push_back(flow.interpolate_gauge_levels(time, outlet)[0]);
                     }}});
    const double expected = std::pow(0.05 * 50 * mm_per_h * 100 / std::sqrt(slope), 0.6);
    const auto [min_value, max_value] = std::ranges::minmax(late_levels);
    record_property(slope < 0.1 ? "gentle_ratio" : "steep_ratio", late_levels.back() / expected);
    EXPECT_NEAR(late_levels.back(), expected, 0.01 * expected) << slope;
    EXPECT_LT(max_value - min_value, 1e-4 * expected) << slope;
    EXPECT_NEAR(measure_outflow(flow, 60), 50 * mm_per_h * 100 * 3, 1e-6) << slope;
  }
}

LABELLED_TEST_P(slow, Water, MacDonaldChannelReachesItsProfile) {
  const auto get_exact_depth = [](double x) {
    return std::cbrt(4 / gravity) * (1 + 0.5 * std::exp(-16 * std::pow(x / 1000 - 0.5, 2)));
  };
  std::vector<double> bed(201);
  for (int i = 199; i >= 0; --i) {
    bed[i] = bed[i + 1];
    for (int substep = 0; substep < 50; ++substep) {
      const double x = 5 * (i + 0.5) + 0.1 * (substep + 0.5);
      const double h = get_exact_depth(x);
      bed[i] -= (4 / (gravity * h * h * h) - 1) * (get_exact_depth(x + 0.05) - get_exact_depth(x - 0.05)) -
                0.1 * 0.033 * 0.033 * 4 / std::pow(h, 10.0 / 3);
    }
  }
  const auto channel = make_raised_terrain(201, 1, 5, [&](int x, int) { return bed[x]; });
  OverlandSolver flow(channel,
                      {.manning = {0.033},
                       .inflows = {{{0, 0}, TimeSeries(2 * 5)}},
                       .boundaries = hold_level({200, 0}, TimeSeries(GetParam() + get_exact_depth(1002.5)))});
  flow.run(2500);
  const HostGrid depth(flow.get_level());
  double error = 0;
  for (int x = 0; x < 200; ++x) error += std::abs(depth(x, 0) - get_exact_depth(5 * (x + 0.5))) / 200;
  record_property("mean_error", error);
  EXPECT_LT(error, 0.003);
}

TEST_P(Water, DamBreakOnAWetBedMatchesStoker) {
  for (const bool is_along_row : {true, false}) {
    const auto depths = break_dam(0.5, 30, is_along_row);
    for (int i = 190; i < 310; ++i) EXPECT_NEAR(depths[i], 1.1035, 0.01 * 1.1035) << i;
    record_property("middle_depth", depths[260]);
    const auto bore =
        std::ranges::find_if(depths, [](float depth) { return depth < (1.1035 + 0.5) / 2; }) - depths.begin();
    record_property("bore_error", static_cast<double>(bore) - (200 + 4.166 * 30));
    EXPECT_NEAR(bore, 200 + 4.166 * 30, 2);
  }
}

TEST(OverlandSolver, ObliqueBoreMatchesStoker) {
  const auto plain = make_terrain(120, 120, [](int, int) { return 0; });
  const auto depth = make_grid(
      plain.context, [](int x, int y) { return std::clamp(1.25 - 0.75 * (x + y - 100), 0.5, 2.0); });
  OverlandSolver flow(plain, {.manning = {0}, .initial_depth = depth});
  flow.run(8);
  // Cell (i, i) is (i - 50) sqrt(2) metres from the dam, and the bore has run 33.3 m.
  for (int i = 55; i <= 70; ++i) EXPECT_NEAR(get_level_at(flow, i, i), 1.1035, 0.01 * 1.1035) << i;
  EXPECT_GT(get_level_at(flow, 73, 73), 0.8);
  EXPECT_LT(get_level_at(flow, 75, 75), 0.6);
}

// Advection from the faces along its banks would make this channel over half as deep again.
LABELLED_TEST(slow, OverlandSolver, DiagonalChannelHasItsNormalDepth) {
  const double slope = 0.005;
  const auto valley = make_terrain(
      80, 80, [&](int x, int y) { return std::abs(x - y) > 4 ? NAN : -slope * (x + y) / std::sqrt(2); });
  OverlandInputs inputs{.inflows = {{{2, 2}, TimeSeries(6)}}};
  inputs.boundaries.regions.resize(1);
  for (int i = 0; i < 75; ++i)
    inputs.boundaries.regions[0].cells.append_range(std::vector<CellCoordinates>{{i, i + 4}, {i + 4, i}});
  OverlandSolver flow(valley, inputs);
  flow.run(150);
  const double normal_depth = std::pow(0.03 * 6 / (9 / std::sqrt(2)) / std::sqrt(slope), 0.6);
  record_property("depth_ratio", get_level_at(flow, 45, 45) / normal_depth);
  EXPECT_NEAR(get_level_at(flow, 45, 45), normal_depth, 0.1 * normal_depth);
}

TEST_P(Water, DamBreakOnADryBedMatchesRitter) {
  const double celerity = std::sqrt(gravity * 2);
  for (const bool is_along_row : {true, false}) {
    const auto depths = break_dam(0, 20, is_along_row);
    double error = 0;
    for (int i = 0; i < 400; ++i) {
      const double speed = std::clamp((i + 0.5 - 200) / 20, -celerity, 2 * celerity);
      error = std::max(error, std::abs(depths[i] - std::pow(2 * celerity - speed, 2) / (9 * gravity)));
    }
    record_property("max_error", error);
    EXPECT_LT(error, 0.03 * 2);
    // The exact depth is 2 cm where x / t is 1.7 times the celerity.
    const auto front =
        std::ranges::find_if(depths, [](float depth) { return depth < 0.02; }) - depths.begin() - 200;
    record_property("front_ratio", static_cast<double>(front) / (1.7 * celerity * 20));
    EXPECT_NEAR(front, 1.7 * celerity * 20, 0.07 * 1.7 * celerity * 20);
  }
}

// The transcritical case of Goutal and Maurel (1997). Its jump is at 11.67 m, and its pool is 0.4137 m deep.
LABELLED_TEST_P(slow, Water, HydraulicJumpStandsBehindABump) {
  constexpr float cell_size = 0.125;
  const auto flume = make_raised_terrain(200, 1, cell_size, [](int x, int) {
    return std::max(0.2 - 0.05 * std::pow((x + 0.5) * cell_size - 10, 2), 0.0);
  });
  const HostGrid bed(flume.height);
  OverlandSolver flow(flume, {.manning = {0},
                              .inflows = {{{0, 0}, TimeSeries(0.18 * cell_size)}},
                              .boundaries = hold_level({199, 0}, TimeSeries(GetParam() + 0.33)),
                              .initial_depth = make_grid(
                                  flume.context, [&](int x, int) { return GetParam() + 0.33 - bed(x, 0); })});
  flow.run(150);
  const HostGrid depth(flow.get_level());
  record_property("pool_depth", depth(30, 0));
  EXPECT_NEAR(depth(30, 0), 0.4137, 0.02 * 0.4137);
  // The flow becomes subcritical again in the cell of the jump.
  int x = 88;
  while (depth(x, 0) < std::cbrt(0.18 * 0.18 / gravity)) ++x;
  record_property("jump_cell", x);
  EXPECT_EQ(x, static_cast<int>(11.67 / cell_size));
}

TEST_P(Water, InfiltrationMatchesGreenAmpt) {
  constexpr double conductivity = 10 * mm_per_h;
  constexpr double storage = 0.05;
  const auto plain = make_raised_terrain(3, 3, 10, [](int, int) { return 0; });
  OverlandSolver flow(plain,
                      {.soil = {{conductivity}, {storage}}, .initial_depth = plain.context.make_grid(0.2F)});
  flow.run(3600);
  const WaterBalance balance = flow.compute_balance();
  const double total = balance.infiltration / 900;
  const double time = (total - storage * std::log1p(total / storage)) / conductivity;
  record_property("time_ratio", time / 3600);
  EXPECT_NEAR(time, 3600, 0.001 * 3600);
  EXPECT_LT(std::abs(balance.get_relative_error()), 1e-6);
}

TEST(OverlandSolver, DiagonalFlowOnRectangularCellsHasItsNormalDepth) {
  // Friction from one component at a time would leave this 10 % too shallow.
  const double slope = 0.05;
  const auto plane = make_terrain(
      60, 40, [&](int x, int y) { return -slope * (2 * x + 3 * y) / std::sqrt(2); },
      make_rectangular_spacing(2, 3));
  OverlandSolver flow(plane, {.rain = {TimeSeries(50 * mm_per_h)}, .manning = {0.05}});
  flow.run(1500);
  const double q = 50 * mm_per_h * 3 * 21 * std::sqrt(2);
  const double expected = std::pow(0.05 * q / std::sqrt(slope), 0.6);
  EXPECT_NEAR(get_level_at(flow, 55, 20), expected, 0.02 * expected);
  const auto [speed, discharge, hazard] = flow.compute_flow();
  EXPECT_NEAR(HostGrid(discharge)(55, 20), q, 0.02 * q);
  EXPECT_NEAR(HostGrid(speed)(55, 20), q / expected, 0.02 * q / expected);
}

TEST(OverlandSolver, SupercriticalFlowDownALongChuteMakesNoRollWaves) {
  const auto chute =
      make_terrain(300, 3, [](int x, int y) { return -0.05 * x + (y != 1 ? wall_height : 0); });
  OverlandSolver flow(chute, {.inflows = {{{0, 1}, TimeSeries(0.5)}}});
  flow.run(250);
  const double normal_depth = std::pow(0.03 * 0.5 / std::sqrt(0.05), 0.6);  // The Froude number is 1.8.
  EXPECT_NEAR(get_level_at(flow, 290, 1), normal_depth, 0.001 * normal_depth);
  EXPECT_LT(HostGrid(flow.get_max_level())(290, 1), 1.1 * normal_depth);
}

OverlandInputs make_all_inputs(const Terrain& terrain) {
  const auto noise =
      make_grid(terrain.context, [](int x, int y) { return 0.5 + sample_white_noise(4, x, y); });
  return {
      .rain = {TimeSeries({0, 100, 200}, {200 * mm_per_h, 50 * mm_per_h, 0}, TimeSeries::Interpolation::hold),
               noise},
      .manning = {0.03, noise},
      .soil = {{20 * mm_per_h, noise}, {0.001}},
      .inflows = {{{4, 3}, TimeSeries({0, 50, 150}, {0, 1, 0}, TimeSeries::Interpolation::interpolate)},
                  {{4, 3}, TimeSeries(0.01)}},
      .culverts = {{.inlet = {{{4, 3}, {4, 4}}, 3000}, .outlet = {{{16, 1}}, 3000}}},
      .boundaries = hold_level({0, 5}, TimeSeries(HostGrid(terrain.height)(0, 5) + 0.01)),
      .track_speed = true,
      .track_discharge = true,
      .track_hazard = true,
      .arrival_depth = 1e-4};
}

TEST(OverlandSolver, ConservesWaterOnIrregularTerrainWithOrWithoutRecorders) {
  const auto terrain = make_irregular_terrain(53, 37);
  OverlandSolver flow(terrain, make_all_inputs(terrain));
  flow.run(300, {{13, [&](double time) { EXPECT_GE(find_range(flow.interpolate_level(time)).first, 0); }}});
  const WaterBalance balance = flow.compute_balance();
  EXPECT_NEAR(balance.inflow, 78, 1e-9);
  EXPECT_GT(std::min({balance.infiltration, balance.outflow, balance.stored}), 0.5);
  EXPECT_LT(std::abs(balance.get_relative_error()), 1e-6);

  OverlandSolver unrecorded(terrain, make_all_inputs(terrain));
  unrecorded.run(300);
  EXPECT_EQ(unrecorded.compute_balance().stored, balance.stored);
}

LABELLED_TEST(oclgrind, OverlandSolver, ConservesWaterOnASmallGrid) {
  const auto terrain = make_irregular_terrain(17, 6);
  OverlandSolver flow(terrain, make_all_inputs(terrain));
  flow.run(2);
  const Buffer<CellCoordinates> gauge(get_test_device(), std::vector<CellCoordinates>{{4, 3}});
  EXPECT_EQ(flow.interpolate_gauge_levels(2, gauge)[0], HostGrid(flow.interpolate_level(2))(4, 3));
  EXPECT_GT(HostGrid(flow.get_max_flow().speed)(4, 3), 0);
  EXPECT_LT(std::abs(flow.compute_balance().get_relative_error()), 1e-6);
}

LABELLED_TEST(slow, OverlandSolver, DeepPondAccumulatesLightRainAndDampsACheckerboard) {
  const auto is_inside = [](int x, int y) { return x % 21 != 0 && y % 21 != 0; };
  const auto pond = make_terrain(22, 22, [&](int x, int y) { return is_inside(x, y) ? 0 : wall_height; });
  const auto depth = make_grid(
      pond.context, [&](int x, int y) { return is_inside(x, y) ? 20 + ((x + y) % 2 - 0.5) / 64 : 0; });
  // The rain of each step is a hundredth of the depth's unit in the last place.
  OverlandSolver flow(pond, {.rain = {TimeSeries(2 * mm_per_h)}, .initial_depth = depth});
  flow.run(90);
  EXPECT_NEAR((get_level_at(flow, 10, 10) - 20) + (get_level_at(flow, 11, 10) - 20), 2 * 90 * 2 * mm_per_h,
              1e-5);
  EXPECT_NEAR(get_level_at(flow, 10, 10), get_level_at(flow, 11, 10), 3e-5);
}

TEST(OverlandSolver, RiverEntersAtOneEdgeCrossesAHoleAndLeavesOverARisingEdge) {
  const auto valley = make_terrain(21, 60, [](int x, int y) {
    if (std::abs(x - 10) < 4 && std::abs(y - 30) < 3) return static_cast<double>(NAN);
    // The bed falls out of the raster behind the inflow, and rises at the outlet.
    return 0.3 * std::abs(x - 10) - 0.01 * y - (y == 0 ? 0.05 : 0) + (y == 59 ? 0.05 : 0);
  });
  OverlandSolver flow(valley, {.inflows = {{{10, 0}, TimeSeries(0.5)}}, .arrival_depth = 0.05});
  flow.run(400);
  EXPECT_NEAR(measure_outflow(flow, 10), 0.5, 0.005);
  EXPECT_LT(get_level_at(flow, 10, 58), 0.5);
  const HostGrid arrival(flow.get_arrival_times());
  EXPECT_LT(arrival(10, 10), arrival(10, 50));
  EXPECT_TRUE(std::isnan(arrival(0, 10)));
}

TEST(OverlandSolver, RisingEdgeIsAWallUnlessItIsOpened) {
  const auto bowl =
      make_terrain(9, 9, [](int x, int y) { return 0.01 * (std::abs(x - 4) + std::abs(y - 4)); });
  for (const bool is_open : {false, true}) {
    OverlandInputs inputs{.inflows = {{{4, 4}, TimeSeries(0.2)}}};
    if (is_open) inputs.boundaries.regions = {{Boundary::Kind::open, {{8, 3}, {8, 4}, {8, 5}}}};
    OverlandSolver flow(bowl, inputs);
    flow.run(300);
    EXPECT_NEAR(measure_outflow(flow, 10), is_open ? 0.2 : 0, 0.002);
  }
}

TEST(OverlandSolver, LocalTimeStepsGiveTheDepthsOfAGlobalStep) {
  const auto hills =
      make_terrain(96, 96, [](int x, int y) { return 0.05 * y + 4 * sample_fractal_noise(6, x, y, 48); });
  const auto compute_max_depths = [&](int ratio) {
    OverlandSolver flow(hills, {.rain = {TimeSeries(200 * mm_per_h)}, .max_step_ratio = ratio});
    flow.run(400);
    return HostGrid(flow.get_max_level());
  };
  const auto global = compute_max_depths(1);
  const auto local = compute_max_depths(32);
  const auto count_flooded = [&](const auto& combine) {
    return sum_cells(hills.context.shape(),
                     [&](int x, int y) { return combine(global(x, y), local(x, y)) > 0.05; });
  };
  const double both_count = count_flooded(std::ranges::min);
  EXPECT_GT(both_count, 200);
  EXPECT_GT(both_count / count_flooded(std::ranges::max), 0.98);
}

TEST(OverlandSolver, FrictionlessFlowAmongObstaclesComesToRest) {
  const auto basin = make_terrain(40, 40, [](int x, int y) {
    return x % 39 == 0 || y % 39 == 0 || sample_white_noise(7, x, y) < 0.15 ? wall_height
                                                                            : sample_white_noise(8, x, y) / 2;
  });
  const HostGrid bed(basin.height);
  OverlandSolver flow(basin, {.manning = {0}, .initial_depth = make_grid(basin.context, [&](int x, int y) {
                                                return (x + y < 30 ? 2 : 0.8) - bed(x, y);
                                              })});
  flow.run(200);
  EXPECT_LT(find_range(flow.compute_flow().speed).second, 0.3);
}

TEST(OverlandSolver, HeldLevelInACornerDrivesNoJet) {
  const auto tank = make_terrain(60, 20, [](int, int) { return -1; });
  OverlandInputs inputs{.manning = {0}, .initial_depth = tank.context.make_grid(1.0F)};
  inputs.boundaries.regions = {{},
                               {Boundary::Kind::level,
                                {{1, 0}, {2, 0}, {3, 0}},
                                TimeSeries({0, 10}, {0, 0.2}, TimeSeries::Interpolation::interpolate)}};
  for (int y = 0; y < 20; ++y) {
    for (int x = 0; x < 60; ++x) inputs.boundaries.regions[x == 0 ? 1 : 0].cells.push_back({x, y});
  }
  inputs.track_speed = true;
  OverlandSolver flow(tank, inputs);
  flow.run(200);
  // No water falls by more than twice the rise of the level.
  EXPECT_LT(find_range(flow.get_max_flow().speed).second, std::sqrt(2 * gravity * 0.4));
}

TEST(OverlandSolver, ThrowsAboveTheStepLimit) {
  const auto plain = make_terrain(4, 4, [](int, int) { return 0; });
  EXPECT_THROW(OverlandSolver(plain, {.rain = {TimeSeries(mm_per_h)}}).run(1e12), StepLimitError);
}

}  // namespace
}  // namespace thalweg::testing
