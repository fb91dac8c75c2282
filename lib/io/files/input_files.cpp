#include "io/files/input_files.hpp"

#include <cpl_minixml.h>

#include <algorithm>
#include <format>
#include <set>

#include "io/common/gdal_support.hpp"
#include "io/common/georeference.hpp"
#include "io/common/sidecars.hpp"
#include "io/vector/vector_source.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"
#include "thalweg/redaction.hpp"

namespace thalweg {
namespace {

/// A VRT that contains itself can spell its own name in endless ways.
constexpr int max_vrt_count = 1000;

bool has_vrt_extension(const std::string& name) { return to_lower_case(name).ends_with(".vrt"); }

void collect_vrt_sources(const CPLXMLNode* node, std::vector<VrtSource>& sources) {
  for (; node != nullptr; node = node->psNext) {
    if (node->eType != CXT_Element) continue;
    collect_vrt_sources(node->psChild, sources);
    if (EQUAL(node->pszValue, "SourceFilename") || EQUAL(node->pszValue, "SourceDataset") ||
        EQUAL(node->pszValue, "SrcDataSource")) {
      sources.push_back(
          {CPLGetXMLValue(node, nullptr, ""), CPLTestBool(CPLGetXMLValue(node, "relativeToVRT", "0"))});
    }
  }
}

/// The files of one input, in the order of their discovery and without repeats.
class InputFileList {
 public:
  void add_file(const std::string& file) {
    if (seen_.insert(file).second) files_.push_back(file);
  }

  void add_dataset(GDALDataset& dataset) {
    const CPLStringList list(dataset.GetFileList());
    for (int i = 0; i < list.size(); ++i) add_file(list[i]);
    add_named_files(dataset.GetDescription(), {});
    // read_raster_crs() falls back on a .prj file, which GDAL does not list for formats such as GeoTIFF.
    if (dataset.GetRasterCount() > 0 && !is_on_globe(dataset.GetSpatialRef())) {
      for (const char* extension : {".prj", ".PRJ"})
        add_if_on_disk(to_utf8(to_path(dataset.GetDescription()).replace_extension(extension)), {});
    }
  }

  /// Adds what the VRTs read, then all archives and sidecars, and returns the list.
  std::vector<std::string> complete() {
    int vrt_count = 0;
    for (std::size_t i = 0; i < files_.size() && vrt_count < max_vrt_count; ++i) {
      const std::string file = files_[i];
      if (!has_vrt_extension(file)) continue;
      ++vrt_count;
      for (const auto& [name, is_relative] : read_vrt_sources(file)) {
        add_named_files(name, is_relative ? to_path(file).parent_path() : std::filesystem::path());
      }
      if (const auto nested = i > 0 ? try_open_dataset(file, GDAL_OF_RASTER) : nullptr) add_dataset(*nested);
    }
    for (const std::string& file : std::vector(files_)) {
      if (const auto on_disk = find_file_on_disk(file); !on_disk.empty()) add_file(to_utf8(on_disk));
    }
    for (const std::string& sidecar : find_sidecars(files_)) add_file(sidecar);
    return files_;
  }

 private:
  /// Adds the file `name`, or the files within a connection string such as NETCDF:"a.nc":z, which GDAL
  /// omits from a VRT's list, or in newer versions lists as if it were a file.
  void add_named_files(const std::string& name, const std::filesystem::path& directory) {
    if (add_if_on_disk(name, directory) || name.contains("://") || name.starts_with('<')) return;
    const CPLStringList tokens(CSLTokenizeString2(name.c_str(), ":,=", CSLT_HONOURSTRINGS));
    for (int i = 1; i < tokens.size(); ++i) add_if_on_disk(tokens[i], directory);
  }

  bool add_if_on_disk(const std::string& name, const std::filesystem::path& directory) {
    const std::string file = to_utf8(directory / to_path(name));
    std::error_code error_code;
    if (!std::filesystem::is_regular_file(find_file_on_disk(file), error_code)) return false;
    add_file(file);
    return true;
  }

  std::vector<std::string> files_;
  std::set<std::string> seen_;
};

}  // namespace

std::filesystem::path find_file_on_disk(std::string name) {
  if (!name.starts_with("/vsi")) return to_path(name);
  while (name.starts_with("/vsi") || name.starts_with("{/vsi")) {
    const std::size_t end = std::min(name.find('/', 2), name.size() - 1);
    const std::string handler = name.substr(0, end);
    if (!handler.ends_with("zip") && !handler.ends_with("tar") && !handler.ends_with("7z") &&
        !handler.ends_with("rar")) {
      return {};
    }
    // GDAL reads /vsizip/vsicurl/... as /vsizip//vsicurl/...
    name.erase(0, name.compare(end, 4, "/vsi") == 0 ? end : end + 1);
  }
  std::erase_if(name, [](char character) { return character == '{' || character == '}'; });
  std::filesystem::path path = to_path(name);
  std::error_code error_code;
  while (path.has_relative_path() && !std::filesystem::is_regular_file(path, error_code)) {
    path = path.parent_path();
  }
  return path.has_relative_path() ? path : std::filesystem::path();
}

std::vector<VrtSource> read_vrt_sources(const std::string& path) {
  std::vector<VrtSource> sources;
  if (!has_vrt_extension(path) || STARTS_WITH_CI(path.c_str(), "THALWEG:")) return sources;
  const GdalErrors quiet;
  collect_vrt_sources(CPLXMLTreeCloser(CPLParseXMLFile(path.c_str())).get(), sources);
  return sources;
}

std::vector<std::string> list_input_files(GDALDataset& dataset) {
  const GdalErrors quiet;
  InputFileList list;
  list.add_dataset(dataset);
  return list.complete();
}

std::vector<std::string> list_input_files(const std::string& name) {
  const GdalErrors quiet;
  const std::string path = name.substr(0, name.rfind("|layername="));
  // GDAL parses all of a GeoJSON file to open it, and the file refers to no other.
  const bool is_single_file = is_text_table(path) || EQUAL(CPLGetExtension(path.c_str()), "geojson");
  const auto dataset = is_single_file ? nullptr : try_open_dataset(path, GDAL_OF_RASTER | GDAL_OF_VECTOR);
  VSIStatBufL status;
  if (!dataset && VSIStatL(path.c_str(), &status) != 0) {
    throw Error(std::format("cannot find {}", redact_secrets(path)), "check its name");
  }
  InputFileList list;
  list.add_file(path);
  if (dataset) list.add_dataset(*dataset);
  return list.complete();
}

}  // namespace thalweg
