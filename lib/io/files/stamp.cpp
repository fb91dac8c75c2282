#include "thalweg/stamp.hpp"

#include <cpl_vsi.h>

#include <algorithm>
#include <format>
#include <set>

#include "io/files/input_files.hpp"
#include "platform/paths.hpp"
#include "platform/strings.hpp"

namespace thalweg {
namespace {

/// Pairs of a dataset name and, for a THALWEG: name, the directory that its DEM is relative to.
using DatasetNames = std::set<std::pair<std::string, std::string>>;

bool is_product_name(const std::string& name) { return STARTS_WITH_CI(name.c_str(), "THALWEG:"); }

/// Returns the precise modification time, or a hash of a file in memory. GDAL's own times are whole
/// seconds, within which a script can rewrite a DEM many times.
std::int64_t get_precise_version(const std::string& name) {
  if (name.starts_with("/vsimem/")) {
    vsi_l_offset size = 0;
    const auto* bytes = reinterpret_cast<const char*>(VSIGetMemFileBuffer(name.c_str(), &size, FALSE));
    return static_cast<std::int64_t>(std::hash<std::string_view>{}({bytes, static_cast<std::size_t>(size)}));
  }
  return get_modification_ticks(find_file_on_disk(name));
}

/// Adds the sources of a VRT that are connection strings, which GDAL omits from its list of files.
void add_connection_strings(const std::string& vrt_path, DatasetNames& names) {
  const auto directory = to_path(vrt_path).parent_path();
  for (const auto& [name, is_relative] : read_vrt_sources(vrt_path)) {
    if (is_product_name(name) && is_relative) {
      names.emplace(name, to_utf8(directory));
    } else if (name.contains(':') && file_stamp(to_utf8(directory / to_path(name))).empty()) {
      names.emplace(name, "");
    }
  }
}

}  // namespace

std::string file_stamp(const std::string& name) {
  VSIStatBufL status{};
  if (VSIStatL(name.c_str(), &status) != 0) return {};
  // SQLite sets the owner of a write-ahead log, and so its ctime, whenever root reads the database.
  const std::int64_t change_time = name.ends_with("-wal") ? 0 : status.st_ctime;
  return std::format("{} {} {} {} {} ", status.st_size, status.st_ino, status.st_mtime, change_time,
                     get_precise_version(name));
}

std::optional<std::string> input_stamp(const std::string& dataset, const std::vector<std::string>& files,
                                       const ProductStamp& product_stamp) {
  DatasetNames names{{dataset, ""}};
  for (const auto& file : files) {
    names.emplace(file, "");
    add_connection_strings(file, names);
  }

  std::string stamp;
  bool is_complete = true;
  for (const auto& [name, directory] : names) {
    std::optional<std::string> part = file_stamp(name);
    if (is_product_name(name)) {
      part = product_stamp ? product_stamp(name, directory) : std::nullopt;
    } else if (part->empty()) {
      // The stamp of a.nc covers NETCDF:"a.nc":z.
      const auto covers_name = [&](const std::string& file) { return file != name && name.contains(file); };
      if (std::ranges::none_of(files, covers_name)) part.reset();
    }
    is_complete = is_complete && part;
    stamp += std::format("{}\n{}\n", name, part.value_or(""));
  }
  return is_complete ? std::optional(stamp) : std::nullopt;
}

}  // namespace thalweg
