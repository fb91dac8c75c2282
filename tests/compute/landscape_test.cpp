#include <gtest/gtest.h>

#include <cmath>

#include "algorithms/channels/heads.hpp"
#include "algorithms/channels/rasters.hpp"
#include "algorithms/hillslopes/lengths.hpp"
#include "algorithms/hillslopes/outlines.hpp"
#include "algorithms/hillslopes/statistics.hpp"
#include "support/landforms.hpp"
#include "support/test_selection.hpp"

namespace thalweg::testing {
namespace {

/// The results of every stage from heights to hillslopes.
struct Landscape {
  Surface surface;
  Drainage drainage = compute_drainage(surface);
  Accumulation area = accumulate_area(drainage.field);
  Network network = build_network(drainage, area, {find_by_incision(surface, area).cells, 3});
  DrainageTargets targets = find_drainage_targets(drainage.field, network);
  Grid<std::int32_t> basins = draw_basins(drainage.field, network, targets);
  Grid<std::uint8_t> ridges = mark_ridges(drainage, network, targets);
  Grid<float> lengths = compute_hillslope_length(drainage, area, targets, ridges);
};

LABELLED_TEST(oclgrind, Hillslopes, MatchClosedFormsInParallelValleys) {
  // Channels run south at columns 8, 24, 40 and 56, with divides halfway between them.
  const Landscape landscape{prepare_surface(make_terrain(
      66, 20, [](int x, int y) { return 50 - 0.01 * y + 0.5 * std::abs(x % 16 - 8); },
      make_rectangular_spacing(2, 2)))};
  const FlowField& field = landscape.drainage.field;
  ASSERT_EQ(landscape.network.reaches.size(), 4);
  EXPECT_EQ(HostGrid(draw_orders(landscape.network, field))(24, 18), 1);
  EXPECT_EQ(HostGrid(draw_links(landscape.network, field))(27, 18), 16);
  EXPECT_NEAR(HostGrid(landscape.lengths)(27, 17), 16, 0.5);
  EXPECT_NEAR(HostGrid(compute_height_above_channel(landscape.drainage, landscape.network,
                                                    landscape.targets))(27, 17),
              1.5, 0.02);
  EXPECT_NEAR(HostGrid(compute_channel_distance(field, landscape.targets))(27, 17), 6, 0.1);
  EXPECT_EQ(HostGrid(thin_lines(landscape.drainage, landscape.ridges))(32, 17), 1);
  EXPECT_EQ(HostGrid(mark_midslopes(field.context, landscape.targets, landscape.lengths))(28, 17), 1);
  EXPECT_NEAR(
      compute_length_statistics(field, landscape.network, landscape.targets, landscape.lengths).quartiles[1],
      16, 0.5);

  const std::int32_t basin = HostGrid(landscape.basins)(27, 17);
  const auto catchments = measure_catchments(landscape.drainage, landscape.network, landscape.targets);
  EXPECT_NEAR(catchments[landscape.network.reaches[basin - 1].last - 1].area, 16 * 20 * 4, 40);
  EXPECT_EQ(Outlines(field.context, landscape.basins, std::vector<std::int32_t>(5)).get_outline(basin).size(),
            1);
}

TEST(Hillslopes, DevicesAgree) {
  const auto all_devices = devices();
  if (all_devices.size() < 2) GTEST_SKIP() << skip_reason::one_device;
  const auto compute_on_device = [](const DeviceInfo& device) {
    const auto height = [](int x, int y) { return 100 + 40 * sample_fractal_noise(5, x, y, 128); };
    return Landscape{
        prepare_surface(make_terrain(537, 453, height, make_rectangular_spacing(2, 3), Device(device)))};
  };
  const Landscape first = compute_on_device(all_devices.front());
  const Landscape last = compute_on_device(all_devices.back());
  EXPECT_GT(first.network.reaches.size(), 50);
  EXPECT_EQ(HostGrid(first.basins).values, HostGrid(last.basins).values);
  const auto expected = HostGrid(first.lengths).values;
  const auto actual = HostGrid(last.lengths).values;
  std::size_t mismatch_count = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    mismatch_count += std::isnan(expected[i]) != std::isnan(actual[i]) ||
                              std::abs(expected[i] - actual[i]) > 1e-4 * expected[i]
                          ? 1
                          : 0;
  }
  EXPECT_LE(mismatch_count, expected.size() / 1000);
}

}  // namespace
}  // namespace thalweg::testing
