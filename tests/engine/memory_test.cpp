#include <gdal.h>

#include <thread>

#include "engine/files.hpp"
#include "io/common/block_cache.hpp"
#include "job/memory_plan.hpp"
#include "platform/system_info.hpp"

namespace thalweg::testing {
namespace {

/// `files` holds the path and the contents of each file in a mock root directory.
MemoryLimits read_mock_limits(const std::vector<std::pair<std::string, std::string>>& files) {
  const TemporaryDirectory root;
  for (const auto& [name, contents] : files) {
    std::filesystem::create_directories(std::filesystem::path(root.get_path(name)).parent_path());
    std::ignore = root.write_file(name, contents);
  }
  return read_memory_limits(root.get_path(""));
}

TEST(MemoryLimits, FollowTheSmallestLimitOfAnyAncestorControlGroup) {
  const auto v2 = read_mock_limits({{"proc/self/cgroup", "0::/job/step\n"},
                                    {"sys/fs/cgroup/job/memory.max", "9000\n"},
                                    {"sys/fs/cgroup/job/memory.stat", "anon 2000\nfile 5000\n"},
                                    {"sys/fs/cgroup/job/step/memory.max", "max\n"}});
  EXPECT_EQ(v2.total_bytes, 9000);
  EXPECT_EQ(v2.available_bytes, 7000);
  // A container may see its own group at the root, under the host's name for it.
  const auto v1 = read_mock_limits({{"proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/abc\n0::/\n"},
                                    {"proc/meminfo", "MemTotal: 90 kB\nMemAvailable: 3 kB\n"},
                                    {"sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n"}});
  EXPECT_EQ(v1.total_bytes, 8000);
  EXPECT_EQ(v1.available_bytes, 3072);
}

TEST(MemoryLimits, IncludeMemoryHighOfAnyAncestor) {
  for (const std::string group : {"", "job/", "job/step/"}) {
    const auto limits = read_mock_limits({{"proc/self/cgroup", "0::/job/step\n"},
                                          {"sys/fs/cgroup/job/step/memory.max", "9000\n"},
                                          {"sys/fs/cgroup/" + group + "memory.high", "5000\n"},
                                          {"sys/fs/cgroup/" + group + "memory.stat", "anon 1000\n"}});
    EXPECT_EQ(limits.total_bytes, 5000) << group;
    EXPECT_EQ(limits.available_bytes, 4000) << group;
  }
}

TEST(BlockCacheLimit, RestoresTheHostsSizeInAnyOrderAndOnAnyThread) {
  const auto host_bytes = GDALGetCacheMax64();
  std::optional<BlockCacheLimit> first(1e6);
  std::optional<BlockCacheLimit> second(2e6);
  EXPECT_EQ(GDALGetCacheMax64(), 1'000'000);
  std::thread([&] { first.reset(); }).join();
  EXPECT_EQ(GDALGetCacheMax64(), 2'000'000);
  second.reset();
  EXPECT_EQ(GDALGetCacheMax64(), host_bytes);
}

TEST(BlockCacheLimit, KeepsASizeThatTheHostSetsDuringAJob) {
  const auto host_bytes = GDALGetCacheMax64();
  {
    const BlockCacheLimit limit(1e6);
    GDALSetCacheMax64(5'000'000);
  }
  EXPECT_EQ(GDALGetCacheMax64(), 5'000'000);
  GDALSetCacheMax64(host_bytes);
}

TEST(ExecutionTarget, RespectsTheAllocationLimitOfEveryKindOfDevice) {
  const Shape shape(4000, 4000);  // A grid of 16 bytes per cell takes 260 MB.
  const Settings settings = Settings().set("memory", "8G");
  const Settings tiled_settings = Settings(settings).set("tile-rows", "128");
  const Cost cost{.nanoseconds_per_cell = 1e4, .peak_bytes_per_cell = 20, .largest_grid_bytes_per_cell = 16};
  const MemoryPlan tileable(shape, {.cost = cost}, settings);
  const MemoryPlan untileable(shape, {.cost = cost, .requires_full_grid = true}, settings);
  for (const auto& [is_cpu, shares_host_memory] : {std::pair(true, true), {false, true}, {false, false}}) {
    DeviceInfo device{.is_cpu = is_cpu,
                      .shares_host_memory = shares_host_memory,
                      .compute_units = 8,
                      .memory_bytes = 1 << 30,
                      .largest_buffer_bytes = 300'000'000};
    EXPECT_FALSE(tileable.list_execution_targets({device}).at(0).is_tiled);

    DeviceInfo larger_device = device;
    larger_device.index = 1;
    device.largest_buffer_bytes = 100'000'000;
    EXPECT_TRUE(tileable.list_execution_targets({device}).at(0).is_tiled);
    EXPECT_LE(tileable.choose_tile_row_count(device, 0) * shape.pitch * 16, 100'000'000);
    EXPECT_EQ(untileable.list_execution_targets({device, larger_device}).at(0).device.index, 1);
    expect_error([&] { std::ignore = untileable.list_execution_targets({device}); }, "for one grid");

    device.largest_buffer_bytes = 1'000'000;
    const MemoryPlan tiled(shape, {}, tiled_settings);
    EXPECT_EQ(tiled.list_execution_targets({device, larger_device}).at(0).device.index, 1);
  }
}

}  // namespace
}  // namespace thalweg::testing
