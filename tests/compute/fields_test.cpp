#include "algorithms/fields/fields.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "algorithms/fields/tubes.hpp"
#include "grid/angles.hpp"
#include "support/terrains.hpp"
#include "support/test_selection.hpp"

namespace thalweg::testing {
namespace {

FlowField compute_flow_field(const Terrain& terrain) {
  return compute_drainage(prepare_surface(terrain)).field;
}

/// The position, rotation and cell size of an analytic surface on a grid of 501 x 501 cells.
struct SurfaceTransform {
  double dx = 1;
  double dy = 1;
  double rotation = 0;
  double offset_x = 0;
  double offset_y = 0;

  [[nodiscard]] std::pair<double, double> to_surface(double column, double row) const {
    const double east = (column - 250 - offset_x) * dx;
    const double south = (row - 250 - offset_y) * dy;
    return {east * std::cos(rotation) + south * std::sin(rotation),
            south * std::cos(rotation) - east * std::sin(rotation)};
  }
  [[nodiscard]] bool covers(double x, double y) const {
    return std::abs((x * std::cos(rotation) - y * std::sin(rotation)) / dx + offset_x) < 250.5 &&
           std::abs((x * std::sin(rotation) + y * std::cos(rotation)) / dy + offset_y) < 250.5;
  }
  /// Returns the parameter at which `path` first leaves the grid.
  [[nodiscard]] double find_exit_parameter(
      const std::function<std::pair<double, double>(double)>& path) const {
    const auto is_inside = [&](double t) { return covers(path(t).first, path(t).second); };
    double high = 0.01;
    while (is_inside(high)) high *= 2;
    double low = 0;
    for (int i = 0; i < 24; ++i) (is_inside((low + high) / 2) ? low : high) = (low + high) / 2;
    return low;
  }
};

struct AnalyticSurface {
  const char* name;
  double (*height)(double x, double y);
  double (*specific_area)(const SurfaceTransform& transform, double x, double y);
  double (*singularity_distance)(double x, double y);
};

double get_radius(double x, double y) { return std::hypot(x, y); }

const std::array<AnalyticSurface, 5> surfaces{{
    {"plane",
     [](double x, double y) { return -0.1 * (x * std::cos(30 * degree) + y * std::sin(30 * degree)); },
     [](const SurfaceTransform& transform, double x, double y) {
       return transform.find_exit_parameter([&](double t) {
         return std::pair{x - t * std::cos(30 * degree), y - t * std::sin(30 * degree)};
       });
     },
     [](double, double) { return 1e9; }},
    {"cone", [](double x, double y) { return -get_radius(x, y); },
     [](const SurfaceTransform&, double x, double y) { return get_radius(x, y) / 2; }, get_radius},
    {"funnel", get_radius,
     [](const SurfaceTransform& transform, double x, double y) {
       const double boundary_ratio = 1 + transform.find_exit_parameter([&](double t) {
         return std::pair{x + t * x, y + t * y};
       });
       return get_radius(x, y) * (boundary_ratio * boundary_ratio - 1) / 2;
     },
     get_radius},
    {"dome", [](double x, double y) { return -(x * x + 4 * y * y); },
     [](const SurfaceTransform&, double x, double y) { return get_radius(x, 4 * y) / 5; }, get_radius},
    {"saddle", [](double x, double y) { return y * y - x * x; },
     [](const SurfaceTransform& transform, double x, double y) {
       return get_radius(x, y) * transform.find_exit_parameter([&](double t) {
         return std::pair{x * std::exp(-t), y * std::exp(t)};
       });
     },
     [](double, double y) { return std::abs(y); }},
}};

void expect_accuracy(const SurfaceTransform& transform, double max_median_percent, double max_p95_percent) {
  for (const auto& surface : surfaces) {
    const auto terrain = make_terrain(
        501, 501, [&](int i, int j) { return std::apply(surface.height, transform.to_surface(i, j)); },
        make_rectangular_spacing(static_cast<float>(transform.dx), static_cast<float>(transform.dy)));
    // The funnel is kept as a sink, as the closed form assumes.
    const auto field = compute_drainage(prepare_surface(terrain), {.keep_deeper_than = 1}).field;
    const HostGrid actual(compute_specific_area(field, accumulate_area(field).area));
    std::vector<double> errors;
    for (int j = 10; j < 491; ++j) {
      for (int i = 10 + j % 3; i < 491; i += 3) {
        const auto [x, y] = transform.to_surface(i, j);
        if (surface.singularity_distance(x, y) < 10 * transform.dy) continue;
        errors.push_back(100 * std::abs(actual(i, j) / surface.specific_area(transform, x, y) - 1));
      }
    }
    std::printf("%-6s median %.4f %%, 95th percentile %.3f %%\n", surface.name, get_quantile(errors, 0.5),
                get_quantile(errors, 0.95));
    EXPECT_LE(get_quantile(errors, 0.5), max_median_percent) << surface.name;
    EXPECT_LE(get_quantile(errors, 0.95), max_p95_percent) << surface.name;
  }
}

LABELLED_TEST(slow, SpecificArea, MatchesClosedForms) { expect_accuracy({}, 0.05, 0.5); }
LABELLED_TEST(slow, SpecificArea, MatchesClosedFormsRotatedAndOffCentre) {
  expect_accuracy({1, 1, 17 * degree, 20.3, -11.6}, 0.1, 0.6);
}
LABELLED_TEST(slow, SpecificArea, MatchesClosedFormsOnRectangularCells) {
  expect_accuracy({2, 3, 17 * degree, 20.3, -11.6}, 0.1, 0.6);
}

Terrain make_oblique_plane(int size, double angle) {
  return make_terrain(size, size,
                      [=](int x, int y) { return 500 - 0.1 * (x * std::cos(angle) + y * std::sin(angle)); });
}

TEST(Weights, OneCellStaysOnItsStreamline) {
  for (const double angle : {10 * degree, 30 * degree, 44 * degree}) {
    const auto field = compute_flow_field(make_oblique_plane(450, angle));
    const auto weights = make_grid(field.context, [](int x, int y) { return x == 10 && y == 10; });
    const HostGrid plume(accumulate_weights(field, weights));
    double sum = 0;
    double first_moment = 0;
    double second_moment = 0;
    for (int y = 0; y < 450; ++y) {
      for (int x = 0; x < 450; ++x) {
        if (std::abs((x - 10) * std::cos(angle) + (y - 10) * std::sin(angle) - 400) > 3) continue;
        const double lateral_offset = (y - 10) * std::cos(angle) - (x - 10) * std::sin(angle);
        sum += plume(x, y);
        first_moment += plume(x, y) * lateral_offset;
        second_moment += plume(x, y) * lateral_offset * lateral_offset;
      }
    }
    EXPECT_LE(std::abs(first_moment / sum), 0.25);
    EXPECT_LE(std::sqrt(second_moment / sum - first_moment * first_moment / sum / sum), 1.5);
  }
}

TEST(Weights, SignedWeightsSumAndNodataCountsAsZero) {
  const auto field = compute_flow_field(make_oblique_plane(8, 0));
  const std::array<double, 8> row{2, -5, NAN, 1, 0, 0.5, 0, 0};
  const HostGrid sums(
      accumulate_weights(field, make_grid(field.context, [&](int x, int) { return row.at(x); })));
  EXPECT_EQ(std::vector(sums.values.begin(), sums.values.begin() + 6),
            (std::vector<float>{2, -3, -3, -2, -2, -1.5}));
}

TEST(Weights, TotalsJustBelowAPowerOfTwoDoNotOverflow) {
  const auto field = compute_flow_field(make_oblique_plane(8, 0));
  for (const float weight : {0.79F, 0.9999999F, 1.0F}) {
    const HostGrid sums(accumulate_weights(
        field, make_grid(field.context, [&](int x, int y) { return x == 0 && y == 3 ? weight : 0; })));
    EXPECT_EQ(sums(7, 3), weight);
  }
}

TEST(MeanLength, IsHalfTheSlopeOnAPlaneAndAThirdOnACone) {
  const HostGrid plane(compute_mean_length(compute_flow_field(make_oblique_plane(200, 30 * degree))));
  EXPECT_NEAR(plane(100, 150), 100.5 / std::cos(30 * degree) / 2, 0.1);
  const HostGrid cone(compute_mean_length(compute_flow_field(
      make_terrain(201, 201, [](int x, int y) { return -get_radius(x - 100, y - 100); }))));
  EXPECT_NEAR(cone(180, 160), 100.0 / 3, 0.15);
}

TEST(Uphill, DispersalOnAFunnelIsAreaOnACone) {
  const auto funnel = make_terrain(101, 101, [](int x, int y) { return 5 + get_radius(x - 50, y - 50); });
  const auto field = compute_uphill_flow(prepare_surface(funnel));
  EXPECT_NEAR(HostGrid(compute_specific_area(field, accumulate_area(field).area))(74, 82), 20, 0.1);
}

TEST(Azimuth, UsesGroundDistances) {
  const auto terrain = make_terrain(
      9, 9, [](int x, int y) { return 99 - 2.0 * x + 3.0 * y; }, make_rectangular_spacing(2, 3));
  EXPECT_NEAR(HostGrid(compute_flow_azimuth(compute_flow_field(terrain)))(4, 4), 45, 0.01);
  EXPECT_NEAR(HostGrid(compute_flow_azimuth(compute_flow_field(terrain), -50))(0, 8), 355, 0.01);
}

TEST(Wetness, UsesTheMinimumSlopeOnlyBelowIt) {
  const auto drainage = compute_drainage(prepare_surface(make_oblique_plane(20, 0)));
  const auto specific_area = compute_specific_area(drainage.field, accumulate_area(drainage.field).area);
  EXPECT_NEAR(HostGrid(compute_wetness(drainage, specific_area, 0.001))(9, 5), std::log(9.5 / 0.1), 1e-3);
  EXPECT_NEAR(HostGrid(compute_wetness(drainage, specific_area, 0.5))(9, 5), std::log(9.5 / 0.5), 1e-3);
}

TEST(EdgeInflow, MarksOnlyCellsDownstreamOfARisingEdge) {
  // The terrain is a hill, and rises again toward the eastern edge.
  const HostGrid inflow(
      compute_edge_inflow(compute_drainage(prepare_surface(make_terrain(60, 41, [](int x, int y) {
        return std::max(50 - get_radius(x - 15, y - 20), x - 20 - 0.1 * std::abs(y - 20));
      })))));
  EXPECT_EQ(inflow(5, 20), 0);
  EXPECT_EQ(inflow(25, 10), 0);
  EXPECT_EQ(inflow(50, 10), 1);
}

}  // namespace
}  // namespace thalweg::testing
