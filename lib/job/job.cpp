#include "thalweg/job.hpp"

#include "io/raster/raster_writer.hpp"
#include "job/array_output.hpp"
#include "job/file_output.hpp"
#include "job/map_output.hpp"
#include "job/memory_output.hpp"

namespace thalweg {

Job::Job(const std::string& dem, const Settings& settings)
    : state_(std::make_unique<JobState>(dem, settings)) {}
Job::Job(const InputArray& dem, const Settings& settings)
    : state_(std::make_unique<JobState>(dem, settings)) {}
Job::Job(Job&& other) noexcept = default;
Job& Job::operator=(Job&& other) noexcept = default;
Job::~Job() = default;

void Job::watch(Watcher watcher) { state_->monitor.set_watcher(std::move(watcher)); }

void Job::set_settings(const Settings& settings) { state_->replace_settings(settings); }

bool Job::has_input_changed() const { return state_->input_monitor.find_changed_file().has_value(); }

void Job::keep_stages(bool keep) { state_->scheduler.set_keeps_results(keep); }

std::size_t Job::kept_bytes() const { return static_cast<std::size_t>(state_->scheduler.get_cached_bytes()); }

std::vector<std::string> Job::write(std::string_view product, const std::string& path) {
  return write_product_file(*state_, product, path);
}

std::vector<std::string> Job::map(const std::string& output_directory,
                                  const std::vector<std::string>& products) {
  return write_map(*state_, output_directory, products);
}

RasterArray Job::compute_array(std::string_view product) { return compute_raster_array(*state_, product); }

std::vector<FeatureTable> Job::compute_features(std::string_view product) {
  return compute_feature_tables(*state_, product);
}

std::shared_ptr<GDALDataset> Job::outline(std::string_view product) const {
  const OutputRequest request = create_output_request(*state_, product, false);
  return create_metadata_dataset(create_destination(*state_, request), state_->dem.georeference(),
                                 request.layout);
}

std::shared_ptr<GDALDataset> Job::raster(std::string_view product) {
  return compute_dataset(*state_, product, false);
}

std::shared_ptr<GDALDataset> Job::features(std::string_view product) {
  return compute_dataset(*state_, product, true);
}

std::vector<std::string> Job::input_files(std::string_view product) const {
  return state_->list_all_inputs(thalweg::product(product).options);
}

std::string Job::report() const { return state_->monitor.get_report().to_json(); }

}  // namespace thalweg
