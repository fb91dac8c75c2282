#include "io/table/spreadsheet.hpp"

#include <cpl_string.h>
#include <cpl_vsi.h>

#include <format>
#include <regex>

#include "io/table/table_limit.hpp"
#include "io/table/table_records.hpp"
#include "platform/strings.hpp"

namespace thalweg {
namespace {

/// Converts the forms in which spreadsheets store values to those in which they display them.
std::string normalize_sheet_cell(const std::string& text) {
  static const std::regex ods_time(R"(PT(\d+)H(\d\d)M(\d\d(?:\.\d+)?)S)");
  if (text.size() > 40) return text;
  // Excel stores 1.1 as 1.1000000000000001.
  if (const auto number = parse_number(text); number && text.size() > 16 && text.contains('.'))
    return format_number(*number);
  // GDAL dates a time of day to Excel's day 0 when its column also holds text.
  for (const std::string_view day_zero : {"1899/12/30 ", "1899/12/31 "}) {
    if (text.starts_with(day_zero)) return text.substr(day_zero.size());
  }
  return text.starts_with("PT") ? std::regex_replace(text, ods_time, "$1:$2:$3") : text;
}

}  // namespace

bool is_spreadsheet(const std::string& path) {
  const std::string extension = to_lower_case(CPLGetExtension(path.c_str()));
  return extension == "xlsx" || extension == "xlsm" || extension == "xls" || extension == "ods";
}

ScopedSpreadsheetOptions::ScopedSpreadsheetOptions(const std::string& path) {
  const auto get_size = [](const std::string& name) {
    VSIStatBufL status;
    return VSIStatL(name.c_str(), &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
  };
  check_table_text_size(get_size(path), path);
  const std::string archive = std::format("/vsizip/{{{}}}", path);
  const CPLStringList members(VSIReadDirRecursive(archive.c_str()));
  std::size_t xml_bytes = 0;
  for (int i = 0; i < members.size(); ++i) {
    if (std::string_view(members[i]).ends_with(".xml")) xml_bytes += get_size(archive + "/" + members[i]);
  }
  check_table_text_size(xml_bytes, path);
}

Table read_sheet(OGRLayer& sheet, const std::string& path) {
  std::vector<Row> records;
  double estimated_bytes = 0;
  for (const auto& feature : sheet) {
    Row record;
    for (int i = 0; i < feature->GetFieldCount(); ++i) {
      const std::string text = normalize_sheet_cell(trim(feature->GetFieldAsString(i)));
      record.push_back(text.empty() ? Value() : Value(text));
      estimated_bytes += table_bytes_per_cell + static_cast<double>(text.size());
    }
    check_table_memory(estimated_bytes += table_bytes_per_row, path);
    if (count_filled_cells(record) > 0) records.push_back(std::move(record));
  }
  return build_table(std::move(records), {}, ',', path);
}

}  // namespace thalweg
