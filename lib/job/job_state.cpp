#include "job/job_state.hpp"

#include <cmath>
#include <format>
#include <set>

#include "io/files/input_files.hpp"
#include "products/common_options.hpp"

namespace thalweg {
namespace {

DemOverrides get_array_overrides(const InputArray& array, const Settings& settings) {
  if (!array.cell_size && !array.geotransform)
    throw Error("dem-array has no cell size", "give its cell size or its geotransform");
  DemOverrides overrides = get_dem_overrides(settings);
  // A cell size is in metres, even if it is small enough to look like degrees.
  if (array.cell_size && overrides.crs.empty()) overrides.crs = "local";
  return overrides;
}

/// Throws an Error if an option's array has no georeference and another shape than the DEM.
void check_array_shapes(const Settings& settings, const Shape& shape) {
  for (const auto& [option_name, registered] : settings.arrays()) {
    const ArrayView& cells = registered->array().cells;
    if (registered->array().geotransform ||
        (cells.row_count == shape.row_count && cells.column_count == shape.column_count)) {
      continue;
    }
    throw Error("the array of " + Message::option(option_name) +
                    std::format(" has {} rows and {} columns, but the DEM has {} and {}", cells.row_count,
                                cells.column_count, shape.row_count, shape.column_count),
                "give it the DEM's shape, or a geotransform");
  }
}

}  // namespace

JobState::JobState(const std::string& dem_name, Settings job_settings)
    : settings(std::move(job_settings)),
      input_monitor(dem_name),
      dem(dem_name, get_dem_overrides(settings)),
      scheduler(dem, settings, monitor) {
  check_array_shapes(settings, dem.shape());
  begin_call();
}

JobState::JobState(const InputArray& dem_cells, Settings job_settings)
    : settings(std::move(job_settings)),
      dem_array(std::make_unique<RegisteredArray>("dem", dem_cells)),
      input_monitor(dem_array->name()),
      dem(dem_array->name(), get_array_overrides(dem_cells, settings)),
      scheduler(dem, settings, monitor) {
  check_array_shapes(settings, dem.shape());
  begin_call();
}

void JobState::replace_settings(const Settings& new_settings) {
  const auto has_changed = [&](const Option* option) {
    return get_option_values(settings, *option) != get_option_values(new_settings, *option) ||
           settings.values().contains(option->name) != new_settings.values().contains(option->name);
  };
  for (const Option* option : get_dem_options()) {
    if (has_changed(option))
      throw Error(Message::option(option->name) + " cannot change once the DEM is open", "start another job");
  }
  check_array_shapes(new_settings, dem.shape());
  if (std::ranges::any_of(std::array{&device_option, &memory_option, &tile_rows_option}, has_changed))
    scheduler.set_device(std::nullopt);
  scheduler.invalidate_stages(has_changed);
  // A caller that iterates over points would otherwise accumulate files, and could never delete one.
  for (const Option* option : options()) {
    if (option->kind != OptionKind::points) continue;
    for (const std::string& file : get_option_values(settings, *option)) {
      const auto names_file = [&](const auto& entry) { return std::ranges::contains(entry.second, file); };
      if (std::ranges::none_of(new_settings.values(), names_file)) input_monitor.remove_option_file(file);
    }
  }
  settings = new_settings;
}

void JobState::begin_call() {
  monitor.reset();
  Report& report = monitor.get_report();
  report.set("version", std::string(version()));
  report.set("dem/name", redact_secrets(dem.name()));
  report.set("dem/columns", dem.shape().column_count);
  report.set("dem/rows", dem.shape().row_count);
  report.set("dem/height_unit", dem.height_unit().name);
}

ScopedTableLimit JobState::limit_tables() const {
  return ScopedTableLimit(parse_bytes(get_option_value(settings, memory_option)).value_or(INFINITY));
}

std::vector<std::string> JobState::list_option_files(const std::vector<const Option*>& options) const {
  std::vector<std::string> files;
  std::set<std::string> names;
  for (const Option* option : options) {
    for (const auto& value : get_option_values(settings, *option)) {
      if (is_input_name(*option, value) && !is_array_name(value) && names.insert(value).second)
        files.append_range(list_input_files(value));
    }
  }
  return files;
}

std::vector<std::string> JobState::list_all_inputs(const std::vector<const Option*>& options) const {
  auto files = dem_array ? std::vector<std::string>() : list_input_files(dem.dataset());
  if (!settings.job_file().empty()) files.push_back(settings.job_file());
  files.append_range(list_option_files(options));
  return files;
}

}  // namespace thalweg
