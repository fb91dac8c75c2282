#include "io/table/table.hpp"

#include <format>

#include "io/common/gdal_support.hpp"
#include "io/table/layer_table.hpp"
#include "io/table/spreadsheet.hpp"
#include "io/table/text_table.hpp"
#include "platform/strings.hpp"

namespace thalweg {

std::optional<double> Value::get_number() const {
  if (const auto* integer = std::get_if<std::int64_t>(&data)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&data)) return *real;
  return {};
}

std::string Value::to_string() const {
  if (const auto* integer = std::get_if<std::int64_t>(&data)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&data)) return format_number(*real);
  if (const auto* string = std::get_if<std::string>(&data)) return *string;
  return {};
}

std::optional<std::size_t> find_field(const std::vector<Field>& fields,
                                      std::initializer_list<std::string_view> names) {
  for (const auto name : names) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const std::string& header = fields[i].name;
      if (to_lower_case(trim(header.substr(0, header.find_first_of("([")))) == to_lower_case(name)) return i;
    }
  }
  return {};
}

Table read_table(const std::string& path) {
  const GdalErrors quiet;
  const auto [file_path, layer_name] = split_layer_name(path);
  if (is_text_table(file_path)) return read_text_table(file_path);
  check_text_layer_size(file_path);
  std::optional<ScopedSpreadsheetOptions> spreadsheet_options;
  if (is_spreadsheet(file_path)) spreadsheet_options.emplace(file_path);
  const auto dataset = open_dataset(file_path, GDAL_OF_VECTOR);
  const GdalErrors errors;
  OGRLayer& layer = select_layer(*dataset, file_path, layer_name, -1);
  if (!spreadsheet_options) return read_layer_table(layer, file_path);
  Table table = read_sheet(layer, file_path);
  errors.check(true, "cannot read " + file_path, "check that it is complete and undamaged");
  return table;
}

std::string describe_cell(const Table& table, std::size_t row, std::size_t column, const std::string& path) {
  const std::string text = table.rows[row][column].to_string();
  return std::format("data row {} of {} has {} for {}", row + 1, path,
                     text.empty() ? "no number" : std::format("\"{:.60}\"", text), table.fields[column].name);
}

}  // namespace thalweg
