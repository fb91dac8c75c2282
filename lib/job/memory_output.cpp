#include "job/memory_output.hpp"

#include "io/common/gdal_support.hpp"
#include "job/ignored_options.hpp"
#include "job/job_execution.hpp"
#include "platform/strings.hpp"
#include "products/common_options.hpp"

namespace thalweg {
namespace {

std::string get_spill_path(const Workspace& workspace, bool as_vector) {
  return to_utf8(workspace.get_directory() / (as_vector ? "result.gpkg" : "result.tif"));
}

}  // namespace

std::shared_ptr<GDALDataset> compute_dataset(JobState& job, std::string_view product_name, bool as_vector) {
  // Dask runs whatever a scheduler sends, and a dataset's options may come from an untrusted VRT.
  if (!get_option_value(job.settings, scheduler_option).empty())
    throw Error("a dataset cannot use a Dask scheduler", "write a file with the thalweg command");
  job.begin_call();
  std::vector requests{create_output_request(job, product_name, as_vector)};
  const Layout& layout = requests.front().layout;

  const auto open_output = [&](OutputRequest& request, const Workspace* workspace) {
    Destination destination = create_destination(job, request);
    if (workspace != nullptr) {
      destination.path = get_spill_path(*workspace, as_vector);
      if (!as_vector) destination.creation_options = {"COMPRESS=NONE"};
    }
    return std::make_unique<ProductOutput>(job.scheduler, request.definition->dependencies, destination,
                                           request.layout, nullptr, false);
  };
  JobExecution execution(
      job, requests,
      {.open_output = open_output,
       .memory_bytes_per_cell =
           as_vector ? 0 : static_cast<double>(layout.bands.size() * get_storage_bytes(layout.storage)),
       .default_scratch_directory = Workspace::get_default_parent_directory(),
       .workspace_key = job.dem.name() + requests.front().definition->product.name});
  execution.run();
  // A job that serves datasets may hold options for other products, so only this product's are checked.
  report_ignored_options(job, requests, list_options(requests));

  auto dataset = requests.front().dataset;
  if (const Workspace* workspace = execution.get_workspace()) {
    // The open file stays readable after the workspace is deleted. Direct I/O bypasses GDAL's block cache.
    const CPLConfigOptionSetter direct_io("GTIFF_DIRECT_IO", "YES", false);
    dataset =
        open_dataset(get_spill_path(*workspace, as_vector), as_vector ? GDAL_OF_VECTOR : GDAL_OF_RASTER);
  }
  job.monitor.report_progress(1, "finishing");
  return dataset;
}

}  // namespace thalweg
