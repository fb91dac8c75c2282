#include "job/file_output.hpp"

#include <format>

#include "job/ignored_options.hpp"
#include "job/job_execution.hpp"
#include "job/output_files.hpp"
#include "platform/paths.hpp"
#include "platform/strings.hpp"
#include "presentation/styles.hpp"
#include "products/common_options.hpp"

namespace thalweg {
namespace {

/// Returns a lower bound on the compressed size of a product, for any real terrain.
double estimate_min_file_bytes(const Shape& shape, const Layout& layout) {
  if (layout.storage == Storage::vector) return 0;
  const bool is_real = layout.storage == Storage::float32 || layout.storage == Storage::float64;
  const double bytes_per_value = is_real ? 0.25 : 0.01;
  return static_cast<double>(shape.cell_count()) * static_cast<double>(layout.bands.size()) * bytes_per_value;
}

void check_disk_space(const std::vector<OutputRequest>& requests, const Shape& shape,
                      const Staging& staging) {
  double required_bytes = 0;
  for (const OutputRequest& request : requests)
    required_bytes += estimate_min_file_bytes(shape, request.layout);
  const auto available_bytes = static_cast<double>(staging.get_available_bytes());
  if (required_bytes <= available_bytes) return;
  throw Error(
      std::format("this job needs at least {} of disk for {}, and {} is free", format_bytes(required_bytes),
                  staging.get_final_path(requests.front().file_name), format_bytes(available_bytes)),
      "free disk space, or write to another disk");
}

/// Inside the output directory the file name is unique, and lets a job resume after the directory has moved.
std::string get_workspace_key(const JobState& job, const Staging& staging, const std::string& file_name) {
  if (get_option_value(job.settings, scratch_option).empty()) return file_name;
  return to_utf8(get_normalized_path(to_path(staging.get_final_path(file_name))));
}

}  // namespace

Staging::Rules get_staging_rules(JobState& job, const std::vector<OutputRequest>& requests) {
  return {.overwrite = get_option_value(job.settings, overwrite_option) == "true",
          .inputs = job.list_all_inputs(list_options(requests)),
          .log_warning = [&job](const Message& message) { job.monitor.log_notice(message); }};
}

void write_staged_files(JobState& job, std::vector<OutputRequest>& requests, const Staging& staging,
                        const StagedWriteSettings& settings) {
  const auto open_output = [&](OutputRequest& request, const Workspace* /*workspace*/) {
    Destination destination = create_destination(job, request);
    destination.path = staging.get_staged_path(request.file_name);
    destination.display_name = staging.get_final_path(request.file_name);
    if (settings.passes_creation_options_to_vectors || request.layout.storage != Storage::vector)
      destination.creation_options = get_option_values(job.settings, creation_option);
    if (!request.raster_table.empty())
      destination.creation_options.push_back("RASTER_TABLE=" + request.raster_table);
    return std::make_unique<ProductOutput>(
        job.scheduler, request.definition->dependencies, destination, request.layout,
        settings.collects_styles ? &request.mapped : nullptr, staging.is_merged(request.file_name));
  };
  JobExecution execution(job, requests,
                         {.open_output = open_output,
                          .discard_outputs = [&] { staging.clear(); },
                          .extra_tasks = settings.extra_tasks,
                          .default_scratch_directory = staging.get_output_directory(),
                          .workspace_key = get_workspace_key(job, staging, settings.main_file_name)});
  check_disk_space(requests, job.dem.shape(), staging);
  execution.run();
  report_ignored_options(job, requests, options());
}

std::vector<std::string> write_product_file(JobState& job, std::string_view product_name,
                                            const std::string& path) {
  job.begin_call();
  const Product& requested = product(product_name);
  job.settings.check({&requested});
  const auto file = to_path(path);
  if (!file.has_extension())
    throw Error("cannot tell the format of " + path, "name a file that ends in ." + requested.extension);
  const bool as_vector =
      requested.storage == Storage::vector || (requested.also_vector && is_vector_format(path));
  const bool with_style = get_option_value(job.settings, qml_option) == "true";

  std::vector requests{create_output_request(job, product_name, as_vector, to_utf8(file.filename()))};
  OutputRequest& request = requests.front();
  request.raster_table = select_raster_table(request, file, job.settings);
  const Staging staging(file.parent_path(), list_product_files(request, with_style),
                        get_staging_rules(job, requests));
  write_staged_files(job, requests, staging,
                     {.collects_styles = with_style, .main_file_name = request.file_name});
  if (with_style) add_style_files(request.mapped, bind_add_file(staging));
  job.monitor.report_progress(1, "finishing");
  return staging.commit(request.file_name);
}

}  // namespace thalweg
