#include "job/map_output.hpp"

#include <algorithm>
#include <ranges>

#include "job/file_output.hpp"
#include "job/output_files.hpp"
#include "platform/strings.hpp"
#include "products/common_options.hpp"
#include "products/global_grid.hpp"

namespace thalweg {
namespace {

std::vector<std::string> split_product_names(const std::vector<std::string>& name_lists) {
  std::vector<std::string> names;
  for (const auto name : join(name_lists, ",") | std::views::split(',')) {
    if (!trim(std::string_view(name)).empty()) names.push_back(normalize_name(std::string_view(name)));
  }
  return names;
}

/// Returns the named products in catalogue order, each once. No names select the default map.
std::vector<const Product*> select_products(JobState& job, const std::vector<std::string>& names) {
  for (const auto& name : names) {
    if (name != "all") product(name);  // Throws for an unknown name.
  }
  const bool selects_all = std::ranges::contains(names, "all");
  std::vector<const Product*> selected;
  Message omitted;
  for (const Product& candidate : products()) {
    const auto missing_option = std::ranges::find_if(
        candidate.options, [&](const Option* option) { return is_missing_option(job.settings, *option); });
    const bool is_named =
        names.empty() ? candidate.in_default_map : std::ranges::contains(names, candidate.name);
    if (is_named || (selects_all && missing_option == candidate.options.end())) {
      selected.push_back(&candidate);
    } else if (selects_all) {
      omitted += (omitted.empty() ? "" : ", ") + candidate.name + " (" +
                 Message::option((*missing_option)->name) + ")";
    }
  }
  if (!omitted.empty()) job.monitor.log_notice("left out, because a required option is not set: " + omitted);
  return selected;
}

std::string get_map_file_name(const Product& product) { return product.name + "." + product.extension; }

OutputTask create_preview_task(FinishedMap& map) {
  static const Dependencies dependencies{{&terrain_stage}};
  return {"previewing", &dependencies, 0, [&map](StageContext& stage) {
            map.terrain = TerrainPreview(fold_terrain(stage, stage.get(terrain_stage)));
            const Spacing& spacing = map.terrain.spacing;
            stage.set_report_value("dem/cell_size_m", std::vector<double>{spacing.dx, spacing.dy});
          }};
}

/// Names the products of earlier maps that remain in the output directory.
void report_leftover_files(JobState& job, const Staging& staging,
                           const std::vector<const Product*>& selected) {
  std::vector<std::string> file_names;
  for (const Product& candidate : products()) {
    const std::string file_name = get_map_file_name(candidate);
    if (!std::ranges::contains(selected, &candidate) &&
        std::filesystem::exists(to_path(staging.get_final_path(file_name))))
      file_names.push_back(file_name);
  }
  if (!file_names.empty())
    job.monitor.log_notice("kept from an earlier job, and not part of this map: " + join(file_names, ", "));
}

}  // namespace

std::vector<std::string> write_map(JobState& job, const std::string& output_directory,
                                   const std::vector<std::string>& name_lists) {
  job.begin_call();
  const auto selected = select_products(
      job, split_product_names(name_lists.empty() ? job.settings.listed_products() : name_lists));
  job.settings.check(selected);
  std::vector<OutputRequest> requests;
  std::vector<std::string> names;
  for (const Product* product : selected) {
    requests.push_back(create_output_request(job, product->name, product->storage == Storage::vector,
                                             get_map_file_name(*product)));
    names.push_back(product->name);
  }
  const Staging staging(to_path(output_directory), list_map_files(requests),
                        get_staging_rules(job, requests));
  job.monitor.get_report().set_strings("products", names);

  FinishedMap map{.dem = job.dem};
  write_staged_files(job, requests, staging,
                     {.collects_styles = true,
                      .passes_creation_options_to_vectors = false,
                      .extra_tasks = {create_preview_task(map)},
                      .main_file_name = report_name});
  report_leftover_files(job, staging, selected);

  map.report_json = job.monitor.get_report().to_json();
  for (OutputRequest& request : requests) map.products.push_back(std::move(request.mapped));
  write_presentation_files(map, bind_add_file(staging));
  staging.add_file(report_name, map.report_json + "\n");
  job.monitor.report_progress(1, "finishing");
  return staging.commit(report_name);
}

}  // namespace thalweg
