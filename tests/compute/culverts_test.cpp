#include <format>

#include "algorithms/water/overland.hpp"
#include "water_support.hpp"

namespace thalweg::testing {
namespace {

/// Returns the depth of the headwater that passes `discharge` under inlet control, by HDS-5's equations for a
/// square edge in a headwall, outside their transition.
double compute_inlet_headwater(const CulvertBarrels& barrel, double discharge, double slope) {
  const double size = barrel.height;
  const bool is_pipe = barrel.is_circular != 0;
  const double x =
      1.811 * discharge / (barrel.width * size * (is_pipe ? std::numbers::pi / 4 : 1) * std::sqrt(size));
  if (x > 4) return size * ((is_pipe ? 0.0398 * x * x + 0.67 : 0.04 * x * x + 0.8) - 0.5 * slope);
  double critical_head = INFINITY;
  for (int i = 1; i < 1000; ++i) {
    const double depth = size * i / 1000;
    const double angle = 2 * std::acos(1 - 2 * depth / size);
    const double area = is_pipe ? size * size / 8 * (angle - std::sin(angle)) : barrel.width * depth;
    critical_head = std::min(critical_head, depth + std::pow(discharge / area, 2) / (2 * gravity));
  }
  return critical_head + size * ((is_pipe ? 0.0098 * x * x : 0.061 * std::pow(x, 0.75)) - 0.5 * slope);
}

class Culverts : public RaisedBedTest {
 protected:
  /// Returns the steady discharge between two pools whose far ends are held at levels above the outlet's
  /// invert.
  static double measure_discharge(const CulvertBarrels& barrels, double drop, double headwater,
                                  double tailwater) {
    const auto pools = make_raised_terrain(11, 7, 1, [&](int x, int) {
      return x < 4 ? drop : x < 7 ? 50 : -1;
    });
    OverlandInputs inputs{.initial_depth = make_grid(pools.context, [&](int x, int) {
                            return x < 4 ? headwater - drop : x < 7 ? 0 : tailwater + 1;
                          })};
    Culvert culvert{.inlet = {.invert = static_cast<float>(GetParam() + drop)},
                    .outlet = {.invert = static_cast<float>(GetParam())},
                    .barrels = barrels};
    inputs.boundaries.regions = {{},
                                 {Boundary::Kind::level, {}, TimeSeries(GetParam() + headwater)},
                                 {Boundary::Kind::level, {}, TimeSeries(GetParam() + tailwater)}};
    for (int y = 0; y < 7; ++y) {
      for (int x = 0; x < 11; ++x)
        inputs.boundaries.regions[x == 0 ? 1 : x == 10 ? 2 : 0].cells.push_back({x, y});
      if (2 * std::abs(y - 3) > static_cast<int>(barrels.width) * barrels.count) continue;
      culvert.inlet.cells.push_back({3, y});
      culvert.outlet.cells.push_back({7, y});
    }
    inputs.culverts = {culvert};
    OverlandSolver flow(pools, inputs);
    std::vector<float> discharges;
    flow.run(110, {{0.7, [&](double time) {
                      if (time > 100) discharges.push_back(flow.read_culvert_flows()[0].discharge);
                    }}});
    const auto [min_discharge, max_discharge] = std::ranges::minmax(discharges);
    EXPECT_LT(max_discharge - min_discharge, 0.01 * std::abs(max_discharge));
    EXPECT_LT(std::abs(flow.compute_balance().get_relative_error()), 1e-6);
    return discharges.back();
  }
};
INSTANTIATE_TEST_SUITE_P(Raised, Culverts, ::testing::Values(0.0, 3000.0));

constexpr CulvertBarrels pipe_barrel{.is_circular = 1};
constexpr CulvertBarrels box_barrel{.width = 2};

LABELLED_TEST_P(slow, Culverts, InletControlMatchesHds5) {
  for (const auto& [barrel, discharge] : {std::pair{pipe_barrel, 0.4},
                                          {pipe_barrel, 1.2},
                                          {pipe_barrel, 2.5},
                                          {box_barrel, 1.5},
                                          {box_barrel, 6}}) {
    const double headwater = 0.25 + compute_inlet_headwater(barrel, discharge, 0.025);
    const double ratio = measure_discharge(barrel, 0.25, headwater, -0.25) / discharge;
    record_property(std::format("ratio_at_{}", discharge).c_str(), ratio);
    EXPECT_NEAR(ratio, 1, 0.05) << discharge;
  }
}

LABELLED_TEST_P(slow, Culverts, OutletControlMatchesTheEnergyEquationInBothDirections) {
  for (CulvertBarrels barrels : {pipe_barrel, box_barrel}) {
    barrels.length = 40;
    barrels.manning = 0.024F;
    barrels.count = 1 + barrels.is_circular;
    const double area = barrels.is_circular != 0 ? std::numbers::pi / 4 : 2;
    const double radius = barrels.is_circular != 0 ? 0.25 : 1.0 / 3;
    const double loss = 1.5 + 2 * gravity * 0.024 * 0.024 * 40 / std::pow(radius, 4.0 / 3);
    for (const double head : {0.1, 1.0, -0.5}) {
      const double expected =
          std::copysign(barrels.count * area * std::sqrt(2 * gravity * std::abs(head) / loss), head);
      const double ratio = measure_discharge(barrels, 0, 2 + head, 2) / expected;
      record_property(std::format("ratio_{}_{}", barrels.width, head).c_str(), ratio);
      EXPECT_NEAR(ratio, 1, 0.05) << head;
    }
  }
}

}  // namespace
}  // namespace thalweg::testing
