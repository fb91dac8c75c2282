#include <gdal_priv.h>

#include <deque>

#include "engine/files.hpp"
#include "io/files/file_transaction.hpp"
#include "io/files/ownership.hpp"
#include "job/memory_plan.hpp"
#include "pipeline/scheduler.hpp"
#include "support/terrains.hpp"

namespace thalweg::testing {
namespace {

std::string events;  // Each stage appends its id when computed, and the id in upper case when freed.

using Marker = std::shared_ptr<void>;

Marker create_marker(char stage_id) {
  events += stage_id;
  return {nullptr, [stage_id](void* /*pointer*/) { events += static_cast<char>(stage_id - 'a' + 'A'); }};
}

const Stage<Marker> stage_a{
    "a", {}, {.result_bytes_per_cell = 4, .peak_bytes_per_cell = 4}, [](StageContext&) {
      return create_marker('a');
    }};
const Stage<Marker> stage_b{
    "b", {{&stage_a}}, {.result_bytes_per_cell = 2, .peak_bytes_per_cell = 10}, [](StageContext& context) {
      context.get(stage_a);
      return create_marker('b');
    }};
const Stage<Marker> disabled_stage{"u",
                                   {{&stage_a}},
                                   {.peak_bytes_per_cell = 100},
                                   [](StageContext&) { return create_marker('u'); },
                                   [](const StageContext&) { return false; }};
const Stage<Marker> stage_c{"c",
                            {{&stage_b, &disabled_stage}},
                            {.result_bytes_per_cell = 1, .peak_bytes_per_cell = 11},
                            [](StageContext& context) {
                              context.get(stage_b);
                              context.release(stage_b);
                              return create_marker('c');
                            }};

class Scheduling : public ::testing::Test {
 protected:
  Scheduling() {
    events.clear();
    scheduler.set_device(get_test_device());
  }

  OutputTask create_task(const Stage<Marker>& stage) {
    return {"task", &dependencies.emplace_back(Dependencies{{&stage}}), 1,
            [&stage](StageContext& context) { context.get(stage); }};
  }

  TemporaryDirectory directory;
  Dem dem{directory.write_dem(), {}};
  Settings settings;
  JobMonitor monitor;
  Scheduler scheduler{dem, settings, monitor};
  std::deque<Dependencies> dependencies;
};

TEST_F(Scheduling, ComputesEachStageOnceAndFreesItAfterItsLastUse) {
  scheduler.execute_tasks({create_task(stage_c), create_task(stage_b)});
  EXPECT_EQ(events, "abABcC");
}

TEST_F(Scheduling, LaterTasksReuseCachedResults) {
  scheduler.set_keeps_results(true);
  scheduler.execute_tasks({create_task(stage_c)});
  scheduler.execute_tasks({create_task(stage_a), create_task(stage_b)});
  EXPECT_EQ(events, "abc");
  EXPECT_EQ(scheduler.get_cached_bytes(), 7 * dem.shape().padded_cell_count());
}

TEST_F(Scheduling, EstimatesPeakMemory) {
  std::vector tasks{create_task(stage_c)};
  EXPECT_EQ(scheduler.prepare_tasks(tasks).cost.peak_bytes_per_cell, 4 + 10);
  scheduler.set_keeps_results(true);
  EXPECT_EQ(scheduler.prepare_tasks(tasks).cost.peak_bytes_per_cell, 4 + 2 + 11);
}

TEST_F(Scheduling, ThrowsForAnUndeclaredStage) {
  OutputTask task = create_task(stage_b);
  task.work = [](StageContext& context) { context.get(stage_a); };
  EXPECT_THROW(scheduler.execute_tasks({task}), std::logic_error);
}

TEST(Devices, SmallJobsPreferTheCpuAndLargeOnesTheDiscreteGpu) {
  const std::vector<DeviceInfo> available_devices{
      {.index = 0, .shares_host_memory = true, .compute_units = 24},
      {.index = 1, .is_cpu = true, .shares_host_memory = true, .compute_units = 8},
      {.index = 2, .compute_units = 40}};
  const auto get_ranking = [&](const std::string& choice, int size) {
    std::string order;
    for (const auto& device :
         rank_devices(available_devices, choice, {size, size}, {.nanoseconds_per_cell = 100})) {
      order += std::to_string(device.index);
    }
    return order;
  };
  EXPECT_EQ(get_ranking("auto", 1000), "120");
  EXPECT_EQ(get_ranking("auto", 10000), "201");
  EXPECT_EQ(get_ranking("gpu", 10), "2");
  EXPECT_EQ(get_ranking("0", 10), "0");
}

TEST(Job, ReturnsMetadataWithoutComputingAndThenTheRasterInMemory) {
  const TemporaryDirectory directory;
  Job job(directory.write_dem(), Settings().set("Z_UNIT", "FT"));
  const auto outline = job.outline("filled");
  EXPECT_STREQ(outline->GetRasterBand(1)->GetUnitType(), "ft");
  EXPECT_EQ(job.report().find("device"), std::string::npos);
  const auto filled = job.raster("filled");
  EXPECT_EQ(filled->GetRasterBand(1)->GetRasterDataType(), outline->GetRasterBand(1)->GetRasterDataType());
  std::vector<float> cells(6);
  ASSERT_EQ(filled->GetRasterBand(1)->RasterIO(GF_Read, 0, 0, 3, 2, cells.data(), 3, 2, GDT_Float32, 0, 0),
            CE_None);
  EXPECT_EQ(cells, (std::vector<float>{6, 5, 4, 3, 2, 1}));
}

TEST(Job, CanBeCancelledAndRunAgain) {
  const TemporaryDirectory directory;
  Job job(directory.write_dem());
  job.watch({.progress = [](double, std::string_view stage) { return stage != "drainage"; }});
  EXPECT_THROW(job.write("area", directory.get_path("area.tif")), Cancelled);
  job.watch({});
  EXPECT_EQ(job.write("area", directory.get_path("area.tif")), std::vector{directory.get_path("area.tif")});
}

TEST(Job, DiscardsCachedResultsWhenAnOptionsFileChanges) {
  const TemporaryDirectory directory;
  const auto write_weights = [&](const std::string& cells) {
    return directory.write_file("weights.asc",
                                "ncols 3\nnrows 2\nxllcorner 1000\nyllcorner 2000\ncellsize 10\n" + cells);
  };
  Job job(directory.write_dem(), Settings().set("weights", write_weights("1 1 1\n1 1 1\n")));
  job.keep_stages(true);
  const auto compute_outlet_area = [&] {
    float area = 0;
    EXPECT_EQ(
        job.raster("area")->GetRasterBand(1)->RasterIO(GF_Read, 2, 1, 1, 1, &area, 1, 1, GDT_Float32, 0, 0),
        CE_None);
    return area;
  };
  const float unweighted_area = compute_outlet_area();
  EXPECT_GT(unweighted_area, 0);
  write_weights("10 10 10\n10 10 10\n");
  EXPECT_FLOAT_EQ(compute_outlet_area(), 10 * unweighted_area);
}

TEST(Job, ThrowsIfTheDemChangesBetweenCalls) {
  const TemporaryDirectory directory;
  Job job(directory.write_dem());
  job.keep_stages(true);
  std::ignore = job.raster("area");
  std::ofstream(directory.get_path("dem.asc"), std::ios::app) << "\n";
  expect_error([&] { std::ignore = job.raster("filled"); }, "dem.asc changed");
}

TEST(FileTransaction, FailedRenameRestoresEveryFile) {
  const TemporaryDirectory directory;
  const auto raster = directory.write_file("area.tif", "old raster");
  const auto statistics = directory.write_file("area.tif.aux.xml", "old statistics");
  const auto report = directory.write_file("report.json", "old report");
  expect_error(
      [&] {
        FileTransaction transaction(directory.get_path(""));
        transaction.remove(statistics);
        transaction.replace(directory.write_file("staged.tif", "new raster"), raster);
        transaction.replace(directory.write_file("staged.qml", "new style"), directory.get_path("area.qml"));
        transaction.replace(directory.get_path("missing.json"), report);
      },
      "cannot replace " + report);
  EXPECT_EQ(read_file_start(raster, 100), "old raster");
  EXPECT_EQ(read_file_start(statistics, 100), "old statistics");
  EXPECT_EQ(read_file_start(report, 100), "old report");
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(directory.get_path(""))), 3);
}

}  // namespace
}  // namespace thalweg::testing
