#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "algorithms/rays/light.hpp"
#include "algorithms/rays/sun.hpp"
#include "algorithms/rays/viewshed.hpp"
#include "grid/angles.hpp"
#include "support/terrains.hpp"
#include "support/test_selection.hpp"

namespace thalweg::testing {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double nodata = std::numeric_limits<double>::quiet_NaN();
constexpr RayParameters flat_earth{.refraction = 1};

double tan_degrees(double degrees) { return std::tan(degrees * degree); }

/// Returns a terrain of 1 m cells that extends `radius_cells` to each side of the origin of `height`.
Terrain make_centred_terrain(int radius_cells, const std::function<double(double x, double y)>& height) {
  return make_terrain(2 * radius_cells + 1, 2 * radius_cells + 1,
                      [&](int x, int y) { return height(x - radius_cells, y - radius_cells); });
}

double get_bowl_height(double radius, double depth, double x, double y) {
  return std::min(depth, radius - std::sqrt(std::max(0.0, radius * radius - x * x - y * y)));
}

HostGrid<float> trace_horizon(const Terrain& terrain, double azimuth, const RayParameters& parameters = {}) {
  Grid<float> result;
  compute_horizons(
      terrain, {azimuth}, parameters, [&](const Grid<float>& band) { result = band; }, ignore_progress);
  return HostGrid(result);
}

HostGrid<float> trace_shadow(const Terrain& terrain, Direction sun, const RayParameters& parameters = {}) {
  return HostGrid(compute_shadow(terrain, make_uniform_field(sun), parameters, ignore_progress));
}

HostGrid<std::int32_t> trace_viewshed(const Terrain& terrain, const std::vector<Observer>& observers,
                                      const SightHeights& heights, const RayParameters& parameters = {}) {
  return HostGrid(compute_viewshed(terrain, observers, heights, parameters, ignore_progress));
}

template <class T>
double sum_values(const HostGrid<T>& cells) {
  return std::accumulate(cells.values.begin(), cells.values.end(), 0.0);
}

/// A reference tracer for the surface that Relief describes: one ray at a time, in double precision, without
/// skipping.
class ReferenceTracer {
 public:
  ReferenceTracer(const Terrain& terrain, const RayParameters& parameters)
      : heights_(terrain.height), spacing_(terrain.context.get_spacing(0, 0)), parameters_(parameters) {}

  [[nodiscard]] double get_vertex(int x, int y) const {
    return x >= 0 && y >= 0 && x < heights_.column_count && y < heights_.row_count ? heights_(x, y) : nodata;
  }

  /// Returns the maximum slope from `eye_height` at cell (x, y) to the ground within `length` metres, in the
  /// direction of `columns_per_metre` and `rows_per_metre`.
  [[nodiscard]] double find_max_slope(int x, int y, double eye_height, double columns_per_metre,
                                      double rows_per_metre, double length) const {
    double max_slope = -infinity;
    for (const double rate : {columns_per_metre, rows_per_metre, columns_per_metre + rows_per_metre,
                              columns_per_metre - rows_per_metre}) {
      for (int line = 1; line < std::abs(rate) * length; ++line) {
        const double distance = line / std::abs(rate);
        const double height =
            interpolate_surface(x + columns_per_metre * distance, y + rows_per_metre * distance);
        max_slope = std::fmax(max_slope, get_apparent_slope(height - eye_height, distance));
      }
    }
    return max_slope;
  }

  /// Returns the metres by which the line of sight to the target at (x, y) clears the ground, projected to
  /// the target.
  [[nodiscard]] double get_clearance(Observer observer, int x, int y, const SightHeights& heights) const {
    const double length = std::hypot((x - observer.x) * spacing_.dx, (y - observer.y) * spacing_.dy);
    if (length == 0) return infinity;
    if (length > parameters_.max_distance) return -infinity;
    const double eye = get_vertex(observer.x, observer.y) + heights.eye;
    return length * (get_apparent_slope(get_vertex(x, y) + heights.target - eye, length) -
                     find_max_slope(observer.x, observer.y, eye, (x - observer.x) / length,
                                    (y - observer.y) / length, length - 1e-6));
  }

 private:
  [[nodiscard]] double get_apparent_slope(double rise, double distance) const {
    return rise / distance - parameters_.get_curvature() * distance;
  }

  [[nodiscard]] double get_quad_centre(int x, int y) const {
    const double main_diagonal = (get_vertex(x, y) + get_vertex(x + 1, y + 1)) / 2;
    const double antidiagonal = (get_vertex(x + 1, y) + get_vertex(x, y + 1)) / 2;
    double concavity = 0;
    for (const auto& [i, j] : {std::pair{-1, 0}, {-1, 1}, {0, -1}, {1, -1}}) {
      const double excess =
          get_vertex(x + i, y + j) + get_vertex(x + 1 - i, y + 1 - j) - main_diagonal - antidiagonal;
      if (!std::isnan(excess)) concavity += excess;
    }
    return concavity > 0 ? std::fmin(main_diagonal, antidiagonal) : std::fmax(main_diagonal, antidiagonal);
  }

  /// Interpolates with barycentric weights in the quarter of the quad that contains the point.
  [[nodiscard]] double interpolate_surface(double column, double row) const {
    const auto x = static_cast<int>(std::floor(column));
    const auto y = static_cast<int>(std::floor(row));
    const double u = column - x - 0.5;
    const double v = row - y - 0.5;
    const bool is_horizontal = std::abs(u) > std::abs(v);
    const double centre_distance = std::max(std::abs(u), std::abs(v));
    const auto apply_weight = [](double weight, double height) {
      return weight > 1e-9 ? weight * height : 0;
    };
    double height = apply_weight(1 - 2 * centre_distance, get_quad_centre(x, y));
    for (const int end : {0, 1}) {
      const double weight = centre_distance + (2 * end - 1) * (is_horizontal ? v : u);
      height += apply_weight(weight, is_horizontal ? get_vertex(x + (u > 0 ? 1 : 0), y + end)
                                                   : get_vertex(x + end, y + (v > 0 ? 1 : 0)));
    }
    return height;
  }

  HostGrid<float> heights_;
  Spacing spacing_;
  RayParameters parameters_;
};

/// Returns fractal hills with isolated spikes and nodata holes.
Terrain make_rough_terrain(unsigned seed, int column_count, int row_count, const Spacing& spacing) {
  return make_terrain(
      column_count, row_count,
      [=](int x, int y) {
        const double noise = sample_white_noise(seed, x, y);
        if (noise < 0.01 || std::hypot(x - 30, y - 20) < 6) return nodata;
        return 30 * sample_fractal_noise(seed, x, y, 64) + 0.1 * noise + (noise > 0.998 ? 12 : 0);
      },
      spacing);
}

void expect_reference_horizons(const Terrain& terrain, double azimuth, const RayParameters& parameters,
                               int stride) {
  const ReferenceTracer reference(terrain, parameters);
  const auto horizon = trace_horizon(terrain, azimuth, parameters);
  const Spacing spacing = terrain.context.get_spacing(0, 0);
  const double length = std::min(parameters.max_distance, std::hypot(horizon.column_count * 1.0 * spacing.dx,
                                                                     horizon.row_count * 1.0 * spacing.dy));
  int compared_count = 0;
  int mismatch_count = 0;
  for (int i = 0; i < horizon.column_count * horizon.row_count; i += stride) {
    const int x = i % horizon.column_count;
    const int y = i / horizon.column_count;
    const double eye_height = reference.get_vertex(x, y);
    ASSERT_EQ(std::isnan(horizon(x, y)), std::isnan(eye_height));
    const auto find_slope_within = [&](double distance) {
      return reference.find_max_slope(x, y, eye_height, std::sin(azimuth * degree) / spacing.dx,
                                      -std::cos(azimuth * degree) / spacing.dy, distance);
    };
    // The reference neither extrapolates the ground's slope past the data nor rounds pits.
    const double second_difference =
        std::min(reference.get_vertex(x + 1, y + 1) + reference.get_vertex(x + 1, y - 1) -
                     2 * reference.get_vertex(x + 1, y),
                 reference.get_vertex(x - 1, y + 1) + reference.get_vertex(x + 1, y + 1) -
                     2 * reference.get_vertex(x, y + 1));
    if (find_slope_within(4) == -infinity) continue;
    const double error = horizon(x, y) - std::atan(find_slope_within(length)) / degree;
    ++compared_count;
    if (error > 0.01 || (error < -0.01 && !(second_difference > 0))) ++mismatch_count;
  }
  EXPECT_GT(compared_count, horizon.column_count * horizon.row_count / stride / 2);
  EXPECT_EQ(mismatch_count, 0) << "at azimuth " << azimuth;
}

void expect_reference_viewshed(const Terrain& terrain, Observer observer, const SightHeights& heights,
                               const RayParameters& parameters) {
  const ReferenceTracer reference(terrain, parameters);
  ASSERT_FALSE(std::isnan(reference.get_vertex(observer.x, observer.y)));
  const auto counts = trace_viewshed(terrain, {observer}, heights, parameters);
  int mismatch_count = 0;
  for (int y = 0; y < counts.row_count; ++y) {
    for (int x = 0; x < counts.column_count; ++x) {
      if (std::isnan(reference.get_vertex(x, y))) {
        ASSERT_EQ(counts(x, y), std::numeric_limits<std::int32_t>::min());
        continue;
      }
      const double clearance = reference.get_clearance(observer, x, y, heights);
      if (std::abs(clearance) > 0.002 && counts(x, y) != (clearance > 0 ? 1 : 0)) ++mismatch_count;
    }
  }
  EXPECT_EQ(mismatch_count, 0) << "from " << observer.x << ", " << observer.y;
}

LABELLED_TEST(oclgrind, Rays, HorizonsMatchReferenceOnASmallGrid) {
  expect_reference_horizons(make_rough_terrain(1, 19, 11, {}), 250, {}, 1);
}

LABELLED_TEST(oclgrind, Rays, ViewshedMatchesReferenceOnASmallGrid) {
  expect_reference_viewshed(make_rough_terrain(1, 19, 11, {}), {3, 4}, {}, {});
}

TEST(SkyView, MatchesClosedForms) {
  struct Case {
    std::string name;
    std::function<double(double, double)> height;
    double solid_angle;
    double radiative;
    double tolerance = 0.005;
  };
  const double slope = tan_degrees(30);
  const std::vector<Case> cases{
      {"flat", [](double, double) { return 7; }, 1, 1, 0},
      {"plane", [=](double x, double y) { return slope * (0.6 * x - 0.8 * y); }, 0.83333, 0.93301},
      {"valley", [=](double x, double) { return slope * std::abs(x); }, 0.66667, 0.86603},
      {"diagonal valley", [=](double x, double y) { return slope * std::abs(x + y) / std::numbers::sqrt2; },
       0.66667, 0.86603},
      {"conical pit", [=](double x, double y) { return slope * std::hypot(x, y); }, 0.5, 0.75},
      {"crater", [](double x, double y) { return get_bowl_height(100, 100, x, y); }, 0.29289, 0.5, 0.01},
      {"wall", [](double x, double) { return x == 5 ? 5 : 0; }, 0.75, 0.85355}};
  for (const auto& [name, height, solid_angle, radiative, tolerance] : cases) {
    const auto terrain = make_centred_terrain(104, height);
    const auto compute_at_centre = [&](SkyViewKind kind) {
      return HostGrid(compute_sky_view(terrain, kind, 64, {}, ignore_progress))(104, 104);
    };
    EXPECT_NEAR(compute_at_centre(SkyViewKind::solid_angle), solid_angle, tolerance) << name;
    EXPECT_NEAR(compute_at_centre(SkyViewKind::radiative), radiative, tolerance) << name;
  }
}

TEST(SkyView, FewAzimuthsAddOnlySamplingError) {
  const auto valley =
      make_centred_terrain(20, [](double x, double) { return tan_degrees(30) * std::abs(x); });
  for (const auto& [azimuth_count, expected] :
       {std::pair{8, 0.6860}, {16, 0.6714}, {32, 0.6678}, {64, 0.6670}}) {
    EXPECT_NEAR(HostGrid(compute_sky_view(valley, SkyViewKind::solid_angle, azimuth_count, {},
                                          ignore_progress))(20, 20),
                expected, 1e-4);
  }
}

TEST(SkyView, RadiativeIsUniformInASphericalBowl) {
  for (const double depth : {20, 50, 100}) {
    const auto terrain =
        make_centred_terrain(104, [=](double x, double y) { return get_bowl_height(100, depth, x, y); });
    const HostGrid view(compute_sky_view(terrain, SkyViewKind::radiative, 64, {}, ignore_progress));
    // The bowl's edge lies between cell centres, so the adjacent cells are excluded.
    const double radius = std::min(100 * std::sin(60 * degree), std::sqrt(depth * (200 - depth)) - 1);
    double max_error = 0;
    for (int y = 0; y < view.row_count; ++y) {
      for (int x = 0; x < view.column_count; ++x) {
        if (std::hypot(x - 104, y - 104) < radius)
          max_error = std::max(max_error, std::abs(view(x, y) - (1 - depth / 200)));
      }
    }
    EXPECT_LT(max_error, depth == 100 ? 0.01 : 0.005) << depth;
  }
}

TEST(SkyView, RadiusExcludesFartherGround) {
  const auto terrain =
      make_centred_terrain(40, [](double x, double y) { return std::hypot(x, y) > 30 ? 30 : 0; });
  const auto compute_with_radius = [&](double radius) {
    return HostGrid(compute_sky_view(terrain, SkyViewKind::solid_angle, 16, {.max_distance = radius},
                                     ignore_progress))(40, 40);
  };
  EXPECT_EQ(compute_with_radius(28), 1);
  EXPECT_NEAR(compute_with_radius(33), 1 - std::sin(45 * degree), 0.015);
}

TEST(Horizon, IsExactOnEveryCellOfAPlane) {
  for (const Spacing spacing : {Spacing{}, make_rectangular_spacing(2, 3), Spacing{2, 3, 5.724F, 0.3F}}) {
    for (const double uphill_azimuth : {0, 90, 180, 270, 37}) {
      const auto terrain = make_terrain(
          41, 37,
          [&](int x, int y) {
            const double east = x * 1.0 * spacing.dx * std::sqrt(1 - spacing.skew * spacing.skew);
            const double north = -y * 1.0 * spacing.dy - x * 1.0 * spacing.dx * spacing.skew;
            return 3000 + tan_degrees(30) * (east * std::sin(uphill_azimuth * degree) +
                                             north * std::cos(uphill_azimuth * degree));
          },
          spacing);
      for (const double azimuth : make_even_azimuths(16)) {
        const auto [min_value, max_value] = std::ranges::minmax(trace_horizon(terrain, azimuth).values);
        const double expected =
            std::atan(tan_degrees(30) * std::cos((azimuth - uphill_azimuth) * degree)) / degree;
        ASSERT_LT(std::max(max_value - expected, expected - min_value), 0.05)
            << uphill_azimuth << " " << azimuth;
      }
    }
  }
}

TEST(Horizon, IsExactOnAValleyFloor) {
  const auto valley =
      make_centred_terrain(30, [](double x, double) { return tan_degrees(30) * std::abs(x); });
  for (const double azimuth : make_even_azimuths(32)) {
    EXPECT_NEAR(trace_horizon(valley, azimuth)(30, 30),
                std::atan(tan_degrees(30) * std::abs(std::sin(azimuth * degree))) / degree, 0.001);
  }
}

TEST(Horizon, UsesTheCellWidthOfEachRow) {
  const Shape shape(70, 400);
  std::vector<Spacing> spacings(shape.row_count);
  for (int y = 0; y < shape.row_count; ++y)
    spacings[y] = make_rectangular_spacing(15 + 0.004F * static_cast<float>(y), 30);
  const GridContext context(get_test_device(), shape, spacings);
  const auto horizon = trace_horizon({context, make_grid(context, [](int x, int) { return 10 * x; })}, 90);
  for (int y = 0; y < shape.row_count; ++y)
    ASSERT_NEAR(horizon(5, y), std::atan(10 / spacings[y].dx) / degree, 0.02);
}

LABELLED_TEST(slow, Horizon, MatchesReferenceDespiteSkipping) {
  const RayParameters small_planet{.body_radius = 20'000};
  for (const double azimuth : {0.0, 22.5, 45.0, 100.0, 163.0, 225.0, 270.0, 307.0}) {
    expect_reference_horizons(make_rough_terrain(2, 150, 131, {}), azimuth, small_planet, 7);
    expect_reference_horizons(make_rough_terrain(3, 90, 77, make_rectangular_spacing(1, 1.7F)), azimuth,
                              {.max_distance = 41.3}, 3);
  }
  for (const double azimuth : {88.0, 273.0})
    expect_reference_horizons(make_rough_terrain(4, 1300, 60, {}), azimuth, {}, 97);
  for (const double azimuth : {2.0, 177.0})
    expect_reference_horizons(make_rough_terrain(5, 60, 1300, {}), azimuth, {}, 97);
}

LABELLED_TEST(slow, Horizon, FindsLowObstaclesFarUpAnEvenSlope) {
  // The obstacles are far below the pyramid's maximum heights, so only the bounding planes can miss them.
  for (const bool is_wide : {true, false}) {
    const auto terrain = make_terrain(is_wide ? 1200 : 70, is_wide ? 70 : 1200, [](int x, int y) {
      const int hash = (x * 7919 + y * 104'729 + x * y) % 1009;
      return hash == 0 ? nodata : 0.25 * x - 0.125 * y + (hash < 4 ? 0.5 : 0);
    });
    for (const double azimuth : {0.0, 2.0, 45.0, 177.0, 200.0})
      expect_reference_horizons(terrain, azimuth + (is_wide ? 90 : 0), {}, 97);
  }
}

TEST(Horizon, DipsWithTheEarthsCurvature) {
  for (const double eye : {2, 100}) {
    const auto mast = make_terrain(
        900, 1, [=](int x, int) { return x == 0 ? eye : 0; }, make_rectangular_spacing(50, 50));
    for (const double refraction : {0.0, 1.0 / 7}) {
      EXPECT_NEAR(trace_horizon(mast, 90, {.refraction = refraction})(0, 0),
                  -std::sqrt(2 * eye * (1 - refraction) / 6'371'000) / degree, 1e-4);
    }
  }
}

TEST(Shadow, WidthBehindAWallMatchesClosedForm) {
  struct Case {
    double azimuth_offset;
    double slope_degrees;
    double expected_width;
  };
  for (const auto [azimuth_offset, slope_degrees, expected_width] :
       {Case{0, 0, 17.321}, {60, 0, 8.660}, {0, 10, 24.936}}) {
    const auto terrain = make_centred_terrain(60, [slope_degrees = slope_degrees](double x, double) {
      return x == 0 ? 10 : -std::max(x, 0.0) * tan_degrees(slope_degrees);
    });
    const auto shadow = trace_shadow(terrain, {270 + azimuth_offset, 30});
    for (int x = -60; x <= 60; ++x) EXPECT_EQ(shadow(60 + x, 60), x > 0 && x < expected_width ? 1 : 0) << x;
  }
}

TEST(Shadow, ThinWallsBlockEveryRay) {
  // Each wall is the cells where a x + b y = 0.
  for (const auto& [a, b] : {std::pair{1, 0}, {0, 1}, {1, 1}, {1, -1}}) {
    const auto terrain =
        make_centred_terrain(50, [a = a, b = b](double x, double y) { return a * x + b * y == 0 ? 10 : 0; });
    for (const double azimuth : make_even_azimuths(72)) {
      const auto shadow = trace_shadow(terrain, {azimuth, 30});
      const double approach_rate = b * std::cos(azimuth * degree) - a * std::sin(azimuth * degree);
      for (int i = 0; i < 41 * 41; ++i) {
        const int x = i % 41 - 20;
        const int y = i / 41 - 20;
        const double wall_distance = (a * x + b * y) / approach_rate;
        if (wall_distance > 0 && wall_distance < 17.3) {
          ASSERT_EQ(shadow(50 + x, 50 + y), 1) << a << b << " " << azimuth;
        }
      }
    }
  }
}

TEST(Shadow, CoversMoreOfACraterAtLowerSunElevations) {
  const auto crater =
      make_centred_terrain(104, [](double x, double y) { return get_bowl_height(100, 100, x, y); });
  for (const double elevation : {30, 45, 60}) {
    for (const double azimuth : {270.0, 22.5, 135.0}) {
      const auto shadow = trace_shadow(crater, {azimuth, elevation});
      EXPECT_NEAR(1 - sum_values(shadow) / (std::numbers::pi * 100 * 100),
                  std::pow(std::sin(elevation * degree), 2), 0.01);
    }
    const auto shadow = trace_shadow(crater, {270, elevation});
    const auto end = static_cast<int>(std::lround(4 + 100 * (1 + std::cos(2 * elevation * degree))));
    EXPECT_EQ(shadow(end - 1, 104), 1);
    EXPECT_EQ(shadow(end + 1, 104), 0);
  }
}

TEST(Shadow, IsUniformOnAPlane) {
  const auto plane = make_centred_terrain(
      40, [](double x, double y) { return 3000 + tan_degrees(30) * (0.6 * x - 0.8 * y); });
  for (const double azimuth : make_even_azimuths(24)) {
    const double grazing_elevation =
        std::atan(tan_degrees(30) * (0.6 * std::sin(azimuth * degree) + 0.8 * std::cos(azimuth * degree))) /
        degree;
    EXPECT_EQ(sum_values(trace_shadow(plane, {azimuth, std::max(grazing_elevation + 0.1, 0.0)})), 0);
    EXPECT_EQ(sum_values(trace_shadow(plane, {azimuth, grazing_elevation - 0.1})), 81 * 81);
  }
  EXPECT_EQ(sum_values(trace_shadow(plane, {0, 90})), 0);
}

TEST(Shadow, IsWhereTheHorizonIsAboveTheSun) {
  const auto terrain = make_rough_terrain(6, 700, 90, {});
  for (const Direction sun : {Direction{95, 3}, {200, 15}, {280, 40}}) {
    const auto shadow = trace_shadow(terrain, sun).values;
    const auto horizon = trace_horizon(terrain, sun.azimuth).values;
    for (std::size_t i = 0; i < shadow.size(); ++i) {
      ASSERT_EQ(std::isnan(shadow[i]), std::isnan(horizon[i]));
      if (std::abs(horizon[i] - sun.elevation) > 1e-3) {
        ASSERT_EQ(shadow[i], horizon[i] > sun.elevation ? 1 : 0);
      }
    }
  }
}

TEST(Shadow, TerminatorCrossesAWideRaster) {
  const auto sea = make_terrain(
      1000, 40, [](int, int) { return 0; }, make_rectangular_spacing(500, 500));
  const HostGrid shadow(compute_shadow(
      sea,
      [](int x, int y) {
        return Direction{270, (600.5 - x + y) * 0.0045};
      },
      {}, ignore_progress));
  for (int y = 0; y < shadow.row_count; ++y) {
    for (int x = 0; x < shadow.column_count; ++x) ASSERT_EQ(shadow(x, y), x - y > 600 ? 1 : 0);
  }
}

TEST(Sun, MatchesTheWorkedExampleOfNrelsAlgorithm) {
  using namespace std::chrono_literals;
  const Direction sun =
      get_sun_direction(std::chrono::sys_days(2003y / 10 / 17) + 19h + 30min + 30s, 39.742476, -105.1786);
  EXPECT_NEAR(sun.azimuth, 194.34024, 0.01);
  EXPECT_NEAR(sun.elevation, 90 - 50.11162, 0.01);
}

TEST(Sun, HoursOnAValleyFloorMatchClosedForm) {
  // At the equator on an equinox, the elevation of the sun changes by 15 degrees per hour.
  const auto valley =
      make_centred_terrain(10, [](double x, double) { return tan_degrees(30) * std::abs(x); });
  std::vector<DirectionField> suns;
  for (const Instant time :
       sample_day(std::chrono::sys_days(std::chrono::year(2024) / 3 / 20), 100, std::chrono::minutes(2))) {
    suns.emplace_back([time](int, int) { return get_sun_direction(time, 0, 100); });
  }
  EXPECT_NEAR(HostGrid(compute_sun_hours(valley, suns, {}, ignore_progress))(10, 10), 8, 2.0 / 60);
}

TEST(Viewshed, AWallHidesTheGroundBehindIt) {
  const auto counts = trace_viewshed(make_terrain(260, 61, [](int x, int) { return x == 100 ? 10 : 0; }),
                                     {{0, 30}}, {.eye = 20});
  for (int y = 0; y < counts.row_count; ++y) {
    for (int x = 0; x < counts.column_count; ++x) {
      if (x != 200) {
        ASSERT_EQ(counts(x, y), x > 100 && x < 200 ? 0 : 1) << x << ", " << y;
      }
    }
  }
}

TEST(Viewshed, EndsAtTheEarthsHorizon) {
  const auto sea = make_terrain(
      800, 800, [](int, int) { return 0; }, make_rectangular_spacing(50, 50));
  for (const double eye : {2, 100}) {
    for (const double refraction : {0.0, 1.0 / 7}) {
      const auto counts = trace_viewshed(sea, {{0, 0}}, {.eye = eye}, {.refraction = refraction});
      const double horizon = std::sqrt(2 * eye * 6'371'000 / (1 - refraction)) / 50;
      double max_error = 0;
      for (int y = 0; y < counts.row_count; ++y) {
        for (int x = 0; x < counts.column_count; ++x) {
          const double excess_distance = std::hypot(x, y) - horizon;
          max_error = std::max(max_error, counts(x, y) == 1 ? excess_distance : -excess_distance);
        }
      }
      EXPECT_LT(max_error, 1) << eye << " " << refraction;
    }
  }
}

LABELLED_TEST(slow, Viewshed, MatchesReference) {
  const auto hills = make_rough_terrain(7, 131, 97, make_rectangular_spacing(1, 1.3F));
  for (const Observer observer : {Observer{0, 0}, {130, 50}, {64, 96}, {70, 41}}) {
    expect_reference_viewshed(hills, observer, {}, {});
    expect_reference_viewshed(hills, observer, {.eye = 15, .target = 1.5},
                              {.body_radius = 1e5, .max_distance = 60.5});
  }
  // Lines of sight graze many crests here.
  const auto field =
      make_terrain(200, 70, [](int x, int y) { return 0.2 * y + 0.05 * sample_white_noise(8, x, y); });
  expect_reference_viewshed(field, {5, 30}, {.eye = 0.3}, {});
  expect_reference_viewshed(make_rough_terrain(9, 12, 900, {}), {5, 880}, {.eye = 6}, {});
}

TEST(Viewshed, MaxDistanceUsesTheCellSizeAtTheObserver) {
  const Shape shape(200, 200);
  std::vector<Spacing> spacings(shape.row_count);
  for (int y = 0; y < shape.row_count; ++y)
    spacings[y] = make_rectangular_spacing(static_cast<float>(y + 1) / 160, 1);
  const GridContext context(get_test_device(), shape, spacings);
  const Terrain polar_terrain{context, make_grid(context, [](int, int) { return 0; })};
  const auto counts = trace_viewshed(polar_terrain, {{100, 159}}, {}, {.max_distance = 15});
  EXPECT_EQ(counts(110, 149), 1);
  EXPECT_EQ(counts(111, 148), 0);
}

TEST(Viewshed, CountsEachObserverOnce) {
  const auto plane = make_terrain(53, 37, [](int x, int y) { return 0.3 * x - 0.2 * y; });
  std::vector<Observer> all_observers;
  for (int i = 0; i < 53 * 37; i += 3) all_observers.push_back({i % 53, i / 53});
  const auto [min_value, max_value] =
      std::ranges::minmax(trace_viewshed(plane, all_observers, {}, flat_earth).values);
  EXPECT_EQ(min_value, all_observers.size());
  EXPECT_EQ(max_value, all_observers.size());
}

TEST(Rays, SingleCellIsOpenLitAndVisible) {
  const auto cell = make_terrain(1, 1, [](int, int) { return 5; });
  EXPECT_EQ(HostGrid(compute_sky_view(cell, SkyViewKind::radiative, 8, {}, ignore_progress))(0, 0), 1);
  EXPECT_EQ(trace_shadow(cell, {10, 10})(0, 0), 0);
  EXPECT_EQ(trace_viewshed(cell, {{0, 0}}, {})(0, 0), 1);
}

}  // namespace
}  // namespace thalweg::testing
