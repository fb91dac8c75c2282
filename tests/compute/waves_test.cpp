#include "algorithms/water/waves.hpp"
#include "algorithms/water/time_series.hpp"
#include "water_support.hpp"

namespace thalweg::testing {
namespace {

class Waves : public RaisedBedTest {
 protected:
  static WaveInputs make_seiche(const Terrain& basin) {
    return {.level = GetParam(), .initial_height = make_grid(basin.context, [](int x, int) {
                                   return 0.1 * std::cos(std::numbers::pi * (x + 0.5) / 100);
                                 })};
  }
};
INSTANTIATE_TEST_SUITE_P(Raised, Waves, ::testing::Values(0.0, 3000.0));

TEST_P(Waves, SeichePeriodMatchesClosedForm) {
  const auto basin = make_raised_terrain(100, 3, 100, [](int, int) { return -10; });
  WaveSolver waves(basin, make_seiche(basin));
  const double period = 2 * 10'000 / std::sqrt(gravity * 10);
  // The level at the end of the basin crosses zero downward at 1/4, 5/4 and 9/4 periods.
  double crossing_time = 0;
  for (float previous_level = get_level_at(waves, 0, 1); waves.get_time() < 5000;) {
    waves.step(waves.get_time() + 5);
    const float level = get_level_at(waves, 0, 1);
    if (previous_level > 0 && level <= 0)
      crossing_time = waves.get_time() + 5 * level / (previous_level - level);
    previous_level = level;
  }
  record_property("period", crossing_time / 2.25);
  EXPECT_NEAR(crossing_time / 2.25, period, 1e-4 * period);
}

LABELLED_TEST_P(slow, Waves, FrictionDampsASeicheAndWindTiltsIt) {
  const auto basin = make_raised_terrain(100, 3, 100, [](int, int) { return -10; });
  WaveInputs inputs = make_seiche(basin);
  inputs.friction = 2.4e-3;
  const double decay = inputs.friction / (2 * 10);
  const double damped_period =
      2 * std::numbers::pi / std::sqrt(std::pow(std::numbers::pi / 10'000, 2) * gravity * 10 - decay * decay);
  WaveSolver damped(basin, inputs);
  const float initial_level = get_level_at(damped, 0, 1);
  damped.run(3 * damped_period);
  const double rate = std::log(initial_level / get_level_at(damped, 0, 1)) / damped.get_time();
  record_property("decay_ratio", rate / decay);
  EXPECT_NEAR(rate, decay, 0.005 * decay);

  constexpr double stress = 0.1 / 1025;
  inputs.wind = [](double) { return std::array{stress, 0.0}; };
  WaveSolver wind_driven(basin, inputs);
  wind_driven.run(90'000);
  const double slope = (get_level_at(wind_driven, 99, 1) - get_level_at(wind_driven, 0, 1)) / 9900;
  record_property("slope_ratio", slope * gravity * 10 / stress);
  EXPECT_NEAR(slope * gravity * 10 / stress, 1, 0.001);
}

TEST_P(Waves, KelvinWaveKeepsItsShapeAlongTheCoast) {
  const auto ocean = make_raised_terrain(400, 200, 10'000, [](int, int) { return -100; });
  const double f = 1.2e-4;
  const double c = std::sqrt(gravity * 100);
  const auto get_exact_level = [&](double column, int row, double time) {
    const double north = (199.5 - row) * 1e4;
    return 0.1 * std::exp(-f * north / c - 0.5 * std::pow((column * 1e4 - 1e6 - c * time) / 2e5, 2));
  };
  WaveSolver waves(ocean, {.level = GetParam(),
                           .initial_height = make_grid(
                               ocean.context, [&](int x, int y) { return get_exact_level(x + 0.5, y, 0); }),
                           .coriolis = std::vector(200, static_cast<float>(f))});
  waves.set_eastward_transport(
      make_grid(ocean.context, [&](int x, int y) { return c * get_exact_level(x, y, -50); }));
  while (waves.get_time() < 60'000) waves.step(waves.get_time() + 100);

  const HostGrid height(waves.get_level());
  const Shape& shape = ocean.context.shape();
  const double error = sum_cells(
      shape, [&](int x, int y) { return std::pow(height(x, y) - get_exact_level(x + 0.5, y, 60'000), 2); });
  const double norm =
      sum_cells(shape, [&](int x, int y) { return std::pow(get_exact_level(x + 0.5, y, 60'000), 2); });
  record_property("relative_l2", std::sqrt(error / norm));
  EXPECT_LT(std::sqrt(error / norm), 0.01);
}

TEST_P(Waves, LakeWithIslandsStaysAtRest) {
  const auto lake = make_raised_terrain(37, 21, 2, get_rough_bed_height);
  WaveSolver waves(lake, {.level = GetParam(), .coriolis = std::vector(21, 1.2e-4F)});
  for (int step = 0; step < 1000; ++step) waves.step(1e4);
  EXPECT_EQ(find_range(waves.get_level()), std::pair(0.0F, 0.0F));
}

WaveInputs make_ripples(const Terrain& terrain, double level, double courant) {
  return {.level = level,
          .initial_height = make_grid(
              terrain.context, [](int x, int y) { return 0.01 * (sample_white_noise(5, x, y) - 0.5); }),
          .courant = courant};
}

TEST(WaveSolver, IsStableOnlyBelowTheCourantLimit) {
  const auto basin = make_terrain(
      40, 40, [](int, int) { return -10; }, make_rectangular_spacing(10, 15));
  WaveSolver stable(basin, make_ripples(basin, 0, 0.99));
  stable.run(600);
  EXPECT_LT(find_range(stable.get_level()).second, 0.05);
  EXPECT_THROW(WaveSolver(basin, make_ripples(basin, 0, 1.01)).run(600), Error);
}

TEST(WaveSolver, RotationOverARoughBedAddsNoEnergy) {
  const auto sea_bed = make_terrain(
      24, 24, [](int x, int y) { return 30 * get_rough_bed_height(x, y); },
      make_rectangular_spacing(1e5, 1e5));
  WaveInputs inputs = make_ripples(sea_bed, 0, 0.9);
  inputs.coriolis.assign(24, 1.2e-4F);
  WaveSolver waves(sea_bed, inputs);
  waves.run(1e7);
  EXPECT_LT(find_range(waves.get_max_level()).second, 0.02);
}

TEST(WaveSolver, WavesLeaveThroughOpenEdges) {
  const auto ocean = make_terrain(
      60, 60, [](int, int) { return -100; }, make_rectangular_spacing(100, 100));
  const auto hump = make_grid(ocean.context, [](int x, int y) {
    return std::exp(-(std::pow(x - 30, 2) + std::pow(y - 30, 2)) / 32);
  });
  WaveSolver waves(ocean, {.initial_height = hump, .open_edges = true});
  waves.run(400);
  const auto [min_value, max_value] = find_range(waves.get_level());
  EXPECT_LT(std::max(-min_value, max_value), 0.005);
  EXPECT_EQ(find_range(waves.get_max_level()).second, 1);
}

LABELLED_TEST(oclgrind, WaveSolver, ConservesWaterOnASmallGrid) {
  const auto terrain = make_irregular_terrain(15, 9);
  WaveInputs inputs = make_ripples(terrain, 3005, 0.9);
  inputs.coriolis.assign(9, 0.1F);
  inputs.wind = [](double) { return std::array{1e-3, -1e-3}; };
  inputs.wind_pattern = make_grid(terrain.context, [](int x, int) { return x; });
  WaveSolver waves(terrain, inputs);
  const auto compute_volume = [&] {
    const HostGrid height(waves.get_level());
    return sum_cells(terrain.context.shape(), [&](int x, int y) {
      return std::isnan(height(x, y)) ? 0 : height(x, y) * terrain.context.get_spacing(x, y).area;
    });
  };
  const double initial_volume = compute_volume();
  waves.run(0.5);
  EXPECT_NEAR(compute_volume(), initial_volume, 1e-7);
  inputs.open_edges = true;
  EXPECT_NO_THROW(WaveSolver(terrain, inputs).run(0.2));
}

TEST(TimeSeries, IntegratesStepsAndRamps) {
  const TimeSeries steps({10, 20, 40}, {1, 3, 2}, TimeSeries::Interpolation::hold);
  EXPECT_DOUBLE_EQ(steps.integrate(0, 50), 10 + 60 + 20);
  EXPECT_DOUBLE_EQ(steps.integrate(15, 25), 5 + 15);
  const TimeSeries ramps({10, 20, 40}, {1, 3, 2}, TimeSeries::Interpolation::interpolate);
  EXPECT_DOUBLE_EQ(ramps.integrate(0, 50), 20 + 50 + 20);
  EXPECT_DOUBLE_EQ(ramps.at(30), 2.5);
}

}  // namespace
}  // namespace thalweg::testing
