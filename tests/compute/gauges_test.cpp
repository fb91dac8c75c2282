#include "algorithms/water/gauges.hpp"

#include "algorithms/water/overland.hpp"
#include "water_support.hpp"

namespace thalweg::testing {
namespace {

CrossSection find_section(const Terrain& terrain, CellCoordinates cell, double snap_radius = 5) {
  return find_cross_sections(terrain, terrain.height, {{cell, snap_radius}}).front();
}

LABELLED_TEST(slow, Gauges, MeasureAWideStreamInAnyDirectionFromItsBedOrItsBank) {
  for (const double degrees : {0, 30, 45, 110, 200, 290}) {
    const double east = std::cos(degrees * std::numbers::pi / 180);
    const double south = std::sin(degrees * std::numbers::pi / 180);
    const auto valley = make_terrain(61, 61, [&](int x, int y) {
      return 0.01 * std::pow((x - 30) * south - (y - 30) * east, 2) - 0.02 * (x * east + y * south);
    });
    const auto get_cell = [&](double along, double across) {
      return CellCoordinates{30 + static_cast<int>(along * east + across * south),
                             30 + static_cast<int>(along * south - across * east)};
    };
    // The roughness keeps the flow subcritical, so that it is steady at the end.
    OverlandSolver flow(valley, {.manning = {0.1}, .inflows = {{get_cell(-20, 0), TimeSeries(1)}}});
    flow.run(250);
    const auto sections = find_cross_sections(
        valley, valley.height, {{get_cell(0, 0), 5}, {get_cell(2, 3), 5}, {get_cell(0, -15), 5}});
    const auto readings = Gauges(flow.get_scheme(), sections).read(250);
    for (const auto& reading : readings) EXPECT_NEAR(reading.discharge, 1, 0.005) << degrees;
    EXPECT_NEAR(readings[1].depth, readings[0].depth, 0.01) << degrees;
    EXPECT_EQ(readings[2].depth, 0) << degrees;
    EXPECT_LT(Gauges(flow.get_scheme(), {{30, 30}}, {0, 0}).read(250)[0].discharge, 0.4);
  }
}

TEST(Gauges, SpeedUsesTheDepthAtTheTimeOfTheReading) {
  const auto plane = make_terrain(20, 1, [](int x, int) { return -0.05 * x; });
  OverlandSolver flow(plane, {.rain = {TimeSeries(500 * mm_per_h)}});
  const Gauges gauges(flow.get_scheme(), {{15, 0}}, {0, 0});
  flow.run(10, {{0.7, [&](double time) {
                   const auto [depth, speed, discharge] = gauges.read(time).front();
                   EXPECT_NEAR(depth * speed, discharge, 1e-4 * discharge) << time;
                   EXPECT_NEAR(depth, 500 * mm_per_h * time, 1e-6) << time;
                 }}});
}

TEST(CrossSections, SpanTheFloodplainBehindLeveesAndEndAtTheDivide) {
  // A river at column 30, with levees and a floodplain; a ridge at column 70; and another valley beyond it.
  const auto terrain = make_terrain(101, 41, [](int x, int y) {
    const int distance = std::abs(x - 30);
    const double river = distance < 3   ? 0.1 * distance
                         : distance < 5 ? 3
                                        : std::max(2.0, 0.3 * (distance - 18));
    return (x > 70 ? 3 + 0.24 * std::abs(x - 85) : river) - 0.002 * y + 0.02 * sample_white_noise(1, x, y);
  });
  const CrossSection section = find_section(terrain, {32, 20});
  EXPECT_EQ(section.cell[0], 30);
  const auto [west, east] = std::minmax(section.vertices.front().x, section.vertices.back().x);
  EXPECT_LT(west, 0.5);
  EXPECT_NEAR(east, 71, 1);
}

LABELLED_TEST(slow, CrossSections, GaugesStayOnPlainsSlopesAndLakes) {
  const std::vector<CellFunction> surfaces{
      [](int x, int y) { return 0.15 * sample_white_noise(2, x, y); },
      [](int x, int y) { return 0.2 * x + 0.1 * y; },
      [](int x, int y) { return std::max(std::hypot(x - 20, y - 20), 15.0); }};
  for (const CellFunction& surface : surfaces) {
    const auto terrain = make_terrain(41, 41, surface);
    for (int x = 12; x < 30; ++x) EXPECT_EQ(find_section(terrain, {x, 20}).cell, (CellCoordinates{x, 20}));
  }
}

TEST(CrossSections, CrossAPlaneOrAValleyAtItsOutlet) {
  for (const auto& [slope, cross_slope] : {std::pair{0.001, 0.0}, {0.04, 0.0}, {0.02, 0.05}}) {
    const auto terrain =
        make_terrain(61, 20, [&](int x, int y) { return cross_slope * std::abs(x - 30) - slope * y; });
    for (const int y : {17, 18, 19}) {
      const CrossSection section = find_section(terrain, {30, y});
      EXPECT_GT(std::abs(section.vertices.front().x - section.vertices.back().x), 60) << slope << " " << y;
    }
  }
}

TEST(CrossSections, AGaugeOnARoadMeasuresTheStreamBelowIt) {
  const auto terrain = make_terrain(41, 61, [](int x, int y) {
    const double valley = 0.2 * std::abs(x - 20) - 0.02 * y;
    return std::max(valley, 2 - 0.5 * std::max(std::abs(y - 30) - 4, 0));
  });
  const CrossSection section = find_section(terrain, {20, 30});
  EXPECT_EQ(section.cell, (CellCoordinates{20, 30}));
  EXPECT_GT(section.vertices[section.vertices.size() / 2].y, 40);
}

}  // namespace
}  // namespace thalweg::testing
