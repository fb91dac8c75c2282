#include "io/common/sidecars.hpp"

#include <cpl_string.h>
#include <cpl_vsi.h>

#include <array>
#include <map>
#include <string_view>

#include "platform/strings.hpp"

namespace thalweg {
namespace {

/// Both members are lists separated by spaces.
struct SidecarRule {
  std::string_view extensions;
  const char* sidecar_extensions;
};

constexpr std::array sidecar_rules{
    SidecarRule{" csv tsv psv txt ", "prj csvt"},
    SidecarRule{" rdb xlsx xlsm xls ods gz ", "prj"},
    SidecarRule{" shp ", "shx dbf prj qpj cpg qix sbn sbx"},
    SidecarRule{" gml ", "xsd gfs"},
    SidecarRule{" tab ", "dat map id ind"},
    SidecarRule{" mif ", "mid"},
    SidecarRule{" asc ", "prj"},
    SidecarRule{" sdat ", "sgrd prj"},
    SidecarRule{" rst ", "rdc ref"},
    SidecarRule{" bil bip bsq flt dem ", "hdr prj"},
    SidecarRule{" dat img raw bin ", "hdr"},
};

/// Maps the lower-case name of each entry of `directory` to the entry.
std::multimap<std::string, std::string> index_directory(const std::string& directory) {
  std::multimap<std::string, std::string> entries;
  const CPLStringList names(VSIReadDir(directory.empty() ? "." : directory.c_str()));
  for (int i = 0; i < names.size(); ++i) entries.emplace(to_lower_case(names[i]), names[i]);
  return entries;
}

bool is_empty_journal(const std::string& path) {
  VSIStatBufL status{};
  return path.ends_with("-wal") && (VSIStatL(path.c_str(), &status) != 0 || status.st_size == 0);
}

}  // namespace

std::vector<std::string> list_sidecar_names(const std::string& file_name) {
  const std::string name = to_lower_case(file_name);
  std::vector<std::string> names;
  for (const char* suffix : {".aux.xml", ".aux", ".ovr", ".msk", ".hdr", "-wal"}) {
    names.push_back(name + suffix);
  }
  const auto dot = name.rfind('.');
  if (dot == std::string::npos || dot + 1 == name.size()) return names;
  const std::string stem = name.substr(0, dot + 1);
  const std::string extension = name.substr(dot + 1);
  // The world file of a .tif is a .tfw, a .tifw or a .wld.
  names.insert(names.end(),
               {stem + extension.front() + extension.back() + "w", name + "w", stem + "wld", stem + "aux"});
  for (const auto& [extensions, sidecar_extensions] : sidecar_rules) {
    if (!extensions.contains(" " + extension + " ")) continue;
    const CPLStringList list(CSLTokenizeString(sidecar_extensions));
    for (int i = 0; i < list.size(); ++i) names.push_back(stem + list[i]);
  }
  // read_prj_sidecar() also reads "a.prj" for "a.csv.gz".
  if (extension == "gz") names.emplace_back(CPLResetExtension(name.substr(0, dot).c_str(), "prj"));
  std::erase(names, name);
  return names;
}

std::vector<std::string> find_sidecars(const std::vector<std::string>& files) {
  // A mosaic has thousands of tiles in a few directories, so each directory is listed once.
  std::map<std::string, std::multimap<std::string, std::string>> directories;
  std::vector<std::string> sidecars;
  for (const std::string& file : files) {
    if (file.contains("://") || (file.starts_with("/vsi") && !file.starts_with("/vsimem/"))) continue;
    const std::string file_name = CPLGetFilename(file.c_str());
    const std::string directory = file.substr(0, file.size() - file_name.size());
    const auto [listing, is_new] = directories.try_emplace(directory);
    if (is_new) listing->second = index_directory(directory);
    for (const std::string& name : list_sidecar_names(file_name)) {
      for (auto [entry, end] = listing->second.equal_range(name); entry != end; ++entry) {
        if (!is_empty_journal(directory + entry->second)) sidecars.push_back(directory + entry->second);
      }
    }
  }
  return sidecars;
}

}  // namespace thalweg
