#include "io/common/prj_file.hpp"

#include <cpl_string.h>
#include <cpl_vsi.h>

#include <format>
#include <vector>

#include "io/common/gdal_support.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

constexpr GIntBig max_prj_bytes = 100'000;

std::optional<OGRSpatialReference> parse_prj_text(std::string_view content) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (content.starts_with(byte_order_mark)) content.remove_prefix(byte_order_mark.size());
  const std::string text = trim(content);
  if (text.empty()) return {};
  OGRSpatialReference crs;
  if (to_lower_case(text).starts_with("projection")) {
    CPLStringList lines(CSLTokenizeString2(text.c_str(), "\r\n", CSLT_STRIPLEADSPACES));
    if (crs.importFromESRI(lines.List()) != OGRERR_NONE) return {};
  } else if (crs.SetFromUserInput(text.c_str(), OGRSpatialReference::SET_FROM_USER_INPUT_LIMITATIONS_get()) !=
             OGRERR_NONE) {
    return {};
  }
  crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return crs;
}

}  // namespace

std::optional<OGRSpatialReference> read_prj_sidecar(const std::string& path) {
  const GdalErrors quiet;
  std::vector<std::string> prj_paths;
  // The sidecar of "a.csv.gz" is "a.csv.prj" or "a.prj".
  const bool is_compressed = to_lower_case(path).ends_with(".gz");
  for (const std::string& name : {path, is_compressed ? path.substr(0, path.size() - 3) : ""}) {
    for (const char* extension : {"prj", "PRJ"}) {
      if (!name.empty()) prj_paths.emplace_back(CPLResetExtension(name.c_str(), extension));
    }
  }
  for (const std::string& prj_path : prj_paths) {
    VSIStatBufL status;
    if (VSIStatExL(prj_path.c_str(), &status, VSI_STAT_EXISTS_FLAG) != 0) continue;
    GByte* bytes = nullptr;
    vsi_l_offset byte_count = 0;
    if (VSIIngestFile(nullptr, prj_path.c_str(), &bytes, &byte_count, max_prj_bytes) != 0) {
      const std::unique_ptr<GByte, decltype(&VSIFree)> owner(bytes, VSIFree);
      if (auto crs = parse_prj_text(std::string(bytes, bytes + byte_count))) return crs;
    }
    throw Error(std::format("cannot parse the CRS in {}", prj_path),
                "replace its content with WKT in UTF-8, or remove the file");
  }
  return {};
}

}  // namespace thalweg
