#include "io/files/overwrite_policy.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "io/common/sidecars.hpp"
#include "io/files/file_transaction.hpp"
#include "io/files/geopackage.hpp"
#include "io/files/ownership.hpp"
#include "platform/paths.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace fs = std::filesystem;
namespace {

bool has_file_extension(const fs::path& path, std::string_view extension) {
  return to_lower_case(to_utf8(path.extension())) == extension;
}

bool is_same_entry(const fs::path& first, const fs::path& second) {
  std::error_code error_code;
  return fs::equivalent(first, second, error_code);
}

[[noreturn]] void throw_foreign_file(const fs::path& path) {
  throw Error(std::format("{} exists, and Thalweg did not write it or it has been edited", to_utf8(path)),
              "move or delete it, or write to another name");
}

OverwritePolicy::Action decide_for_geopackage(const fs::path& path, const OutputFile& file) {
  // Replacing the file would lose what a program that has it open has yet to write back.
  const bool is_in_use = fs::is_symlink(path) || has_directory_entry(fs::path(path) += "-wal") ||
                         has_directory_entry(fs::path(path) += "-journal");
  const GeoPackage database(path, GeoPackage::Access::read);
  const auto tables = file.layers.empty() ? std::vector{file.raster_table} : file.layers;
  for (const std::string& table : tables) database.check_replaceable(table);
  return is_in_use || database.has_other_content(tables) ? OverwritePolicy::Action::merge_layers
                                                         : OverwritePolicy::Action::replace;
}

}  // namespace

OverwritePolicy::OverwritePolicy(fs::path directory, std::vector<OutputFile> outputs, bool overwrite,
                                 const std::vector<std::string>& inputs)
    : directory_(std::move(directory)), outputs_(std::move(outputs)), overwrite_(overwrite) {
  inputs_.reserve(inputs.size());
  for (const std::string& input : inputs) inputs_.push_back(to_path(input));
}

bool OverwritePolicy::is_input(const fs::path& path) const {
  return has_directory_entry(path) &&
         std::ranges::any_of(inputs_, [&](const fs::path& input) { return is_same_entry(path, input); });
}

void OverwritePolicy::check_not_input(const std::string& name) const {
  const fs::path path = directory_ / to_path(name);
  if (is_input(path)) {
    throw Error(std::format("{} is an input of this job", to_utf8(path)), "write to another name");
  }
  const std::string lower_name = to_lower_case(name);
  const std::string stem = lower_name.substr(0, lower_name.find('.'));
  for (const fs::path& input : inputs_) {
    const std::string input_name = to_lower_case(to_utf8(input.filename()));
    if (input_name.starts_with(stem) && std::ranges::contains(list_sidecar_names(input_name), lower_name) &&
        is_same_entry(get_absolute_path(input).parent_path(), get_absolute_path(path).parent_path())) {
      throw Error(std::format("{} would change how the input {} is read", to_utf8(path), to_utf8(input)),
                  "write to another name");
    }
  }
}

void OverwritePolicy::check_permission(const fs::path& path) const {
  const auto status = fs::symlink_status(path);
  const bool is_geodatabase = has_file_extension(path, ".gdb") && has_directory_entry(path / "gdb");
  if (!fs::is_regular_file(status) && !fs::is_symlink(status) && !is_geodatabase) {
    throw Error(std::format("{} exists and is not a file", to_utf8(path)), "write to another name");
  }
  if (!overwrite_) {
    throw Error(std::format("{} exists", to_utf8(path)),
                "give " + Message::option("overwrite") + " to replace " +
                    (has_file_extension(path, ".gpkg") ? "Thalweg's layers in it" : "it"));
  }
}

OverwritePolicy::Action OverwritePolicy::decide(const OutputFile& file) const {
  using Role = OutputFile::Role;
  const fs::path path = directory_ / to_path(file.name);
  std::error_code error_code;
  const bool exists = fs::symlink_status(path, error_code).type() != fs::file_type::not_found;
  if (exists && error_code) {
    throw Error(std::format("cannot write {} ({})", to_utf8(path), error_code.message()),
                "choose another name");
  }
  check_not_input(file.name);
  if (has_file_extension(path, ".shp")) {
    for (const char* extension : {".shx", ".dbf", ".prj", ".cpg"})
      check_not_input(to_utf8(path.stem()) + extension);
  }
  if (!exists) return Action::replace;
  check_permission(path);
  if (has_file_extension(path, ".gpkg") && is_sqlite_file(path)) return decide_for_geopackage(path, file);
  if (file.role == Role::named_by_user) {
    if (const auto layer = find_foreign_layer(path, file)) {
      throw Error(
          std::format("{} also holds \"{}\", which replacing the file would delete", to_utf8(path), *layer),
          "write to another name, or to a GeoPackage, which keeps its other layers");
    }
  } else if (!is_earlier_output(path, file, outputs_)) {
    if (file.role == Role::style) return Action::keep_existing;
    throw_foreign_file(path);
  }
  return Action::replace;
}

void OverwritePolicy::check_sidecar(const std::string& name, const std::vector<std::string>& staged_names,
                                    const fs::path& staged_path) const {
  check_not_input(name);
  const fs::path path = directory_ / to_path(name);
  // The statistics of a raster that was deleted by hand need no permission.
  if (!has_directory_entry(path) || name.ends_with(".aux.xml")) return;
  check_permission(path);
  constexpr std::size_t max_compared_size = 1 << 20;
  if (const std::string contents = read_file_start(path, max_compared_size);
      contents.size() < max_compared_size && contents == read_file_start(staged_path, max_compared_size)) {
    return;
  }
  if (const auto owner = find_sidecar_owner(path, staged_names)) {
    throw Error(std::format("{} belongs to {}", to_utf8(path), to_utf8(*owner)), "write to another name");
  }
  const auto is_replaced_dataset = [&](const OutputFile& file) {
    fs::path dataset = directory_ / to_path(file.name);
    if (file.role == OutputFile::Role::style || !name.starts_with(to_utf8(dataset.stem()) + "."))
      return false;
    // An .shx remains of a shapefile whose .shp was deleted by hand.
    return has_directory_entry(dataset) ||
           (has_file_extension(dataset, ".shp") && has_directory_entry(dataset.replace_extension(".shx")));
  };
  if (std::ranges::none_of(outputs_, is_replaced_dataset)) throw_foreign_file(path);
}

std::vector<std::string> OverwritePolicy::list_stale_sidecars(const std::string& name) const {
  std::vector<std::string> names;
  for (const char* suffix : {".aux.xml", ".aux", ".ovr", ".ovr.aux.xml", ".msk", ".msk.ovr", ".vat.dbf",
                             ".vat.cpg", "-wal", "-shm", "-journal"}) {
    names.push_back(name + suffix);
  }
  const fs::path path = directory_ / to_path(name);
  if (has_file_extension(path, ".shp") && has_directory_entry(path)) {
    for (const char* extension : {".qix", ".sbn", ".sbx", ".prj", ".qpj"}) {
      const fs::path sidecar = fs::path(path).replace_extension(extension);
      if (has_directory_entry(sidecar) && !find_sidecar_owner(sidecar, {name})) {
        names.push_back(to_utf8(sidecar.filename()));
      }
    }
  }
  std::erase_if(names, [&](const std::string& sidecar) {
    const fs::path sidecar_path = directory_ / to_path(sidecar);
    std::error_code error_code;
    return !fs::is_regular_file(sidecar_path, error_code) || is_input(sidecar_path);
  });
  return names;
}

}  // namespace thalweg
