#include "io/files/input_snapshot.hpp"

#include <cpl_minixml.h>

#include <format>
#include <utility>

#include "io/common/gdal_support.hpp"
#include "io/common/sidecars.hpp"
#include "io/files/input_files.hpp"
#include "thalweg/stamp.hpp"

namespace thalweg {
namespace {

/// Serializes the elements of an .aux.xml tree, except statistics, histograms and emptied containers.
std::string serialize_without_statistics(const CPLXMLNode* node) {
  std::string text;
  for (; node != nullptr; node = node->psNext) {
    if (node->eType == CXT_Text) text += node->pszValue;
    if (node->eType != CXT_Element || EQUAL(node->pszValue, "Histograms") ||
        STARTS_WITH(CPLGetXMLValue(node, "key", ""), "STATISTICS_")) {
      continue;
    }
    if (const std::string content = serialize_without_statistics(node->psChild); !content.empty()) {
      text += std::format("<{} {}{}>{}</>", node->pszValue, CPLGetXMLValue(node, "band", ""),
                          CPLGetXMLValue(node, "key", ""), content);
    }
  }
  return text;
}

/// A viewer saves statistics in an .aux.xml at any time, which must not fail a job.
std::string stamp_contents(const std::string& file) {
  if (!file.ends_with(".aux.xml")) return file_stamp(file);
  const GdalErrors quiet;
  return serialize_without_statistics(CPLXMLTreeCloser(CPLParseXMLFile(file.c_str())).get());
}

}  // namespace

InputSnapshot::InputSnapshot(std::vector<std::string> files) : files_(std::move(files)) {
  // A directory's own time changes when an output is written into it.
  std::erase_if(files_, [](const std::string& file) {
    std::error_code error_code;
    return !file.starts_with("/vsimem/") &&
           !std::filesystem::is_regular_file(find_file_on_disk(file), error_code);
  });
  stamps_ = read_stamps();
}

InputSnapshot::Stamps InputSnapshot::read_stamps() const {
  std::vector<std::string> files = find_sidecars(files_);
  files.append_range(files_);
  Stamps stamps;
  for (const std::string& file : files) {
    if (stamps.contains(file)) continue;
    if (std::string stamp = stamp_contents(file); !stamp.empty()) stamps.emplace(file, std::move(stamp));
  }
  return stamps;
}

std::optional<std::string> InputSnapshot::find_changed_file() const {
  Stamps current = read_stamps();
  for (const auto& [file, stamp] : stamps_) {
    const auto entry = current.extract(file);
    if (entry.empty() || entry.mapped() != stamp) return file;
  }
  return current.empty() ? std::nullopt : std::optional(current.begin()->first);
}

}  // namespace thalweg
