#include "presentation/report_elements.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "presentation/markup.hpp"

namespace thalweg {

std::string format_figure(const std::string& title, const std::string& content, const std::string& caption,
                          const std::string& css_class) {
  if (content.empty()) return "";
  return std::format("<figure class=\"{}\">{}{}<figcaption>{}</figcaption></figure>\n", css_class,
                     title.empty() ? "" : "<h3>" + title + "</h3>", content, caption);
}

std::string format_section(const std::string& title, const std::string& figures,
                           const std::string& introduction) {
  if (figures.empty()) return "";
  return std::format("<h2>{}</h2>\n{}<div class=\"figures\">{}</div>\n", title,
                     introduction.empty() ? "" : "<p class=\"introduction\">" + introduction + "</p>\n",
                     figures);
}

std::string format_entry(const std::string& term, const std::string& text) {
  if (text.empty()) return "";
  return "<div><dt>" + escape_markup(term) + "</dt><dd>" + escape_markup(text) + "</dd></div>\n";
}

std::string format_table(const std::vector<TableColumn>& columns,
                         const std::vector<std::vector<std::string>>& rows) {
  if (rows.empty()) return "";
  std::string header;
  std::vector<std::string> row_cells(rows.size());
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (std::ranges::all_of(rows, [&](const auto& row) { return row.at(column).empty(); })) continue;
    const auto& [title, unit, is_text] = columns[column];
    const char* attributes = is_text ? " class=\"text\"" : "";
    header += std::format("<th{}>{}{}</th>", attributes, title, unit.empty() ? "" : " (" + unit + ")");
    for (std::size_t row = 0; row < rows.size(); ++row)
      row_cells[row] += std::format("<td{}>{}</td>", attributes, escape_markup(rows[row][column]));
  }
  std::string html = "<div class=\"table\"><table><thead><tr>" + header + "</tr></thead><tbody>\n";
  for (const std::string& cells : row_cells) html += "<tr>" + cells + "</tr>\n";
  return html + "</tbody></table></div>";
}

std::string format_quantity(double value, const std::string& unit) {
  return std::isfinite(value) ? format_for_display(value) + unit : "";
}

std::string format_decimals(double value, int decimal_count) {
  if (!std::isfinite(value)) return "";
  std::string text = std::format("{:.{}f}", std::abs(value), decimal_count);
  const auto integer_digit_count = std::ssize(text) - (decimal_count > 0 ? decimal_count + 1 : 0);
  for (auto index = integer_digit_count - 3; index > 0; index -= 3) text.insert(index, ",");
  return value < 0 && text.find_first_of("123456789") != std::string::npos ? "−" + text : text;
}

std::string format_length(double metres) {
  return metres >= 1000 ? format_quantity(metres / 1000, " km") : format_quantity(metres, " m");
}

std::string format_ground_area(double square_metres) {
  return square_metres >= 1e4 ? format_quantity(square_metres / 1e6, " km²")
                              : format_quantity(square_metres, " m²");
}

std::string format_duration(double seconds) {
  const TimeUnit unit = choose_time_unit(seconds);
  return format_quantity(seconds / unit.seconds, std::string(" ") + unit.symbol);
}

TimeUnit choose_time_unit(double duration_seconds) {
  for (const TimeUnit unit : {TimeUnit{"d", 86'400}, {"h", 3600}, {"min", 60}}) {
    if (duration_seconds >= 3 * unit.seconds) return unit;
  }
  return {"s", 1};
}

std::string describe_subset(const std::string& selection, double count, double total_count) {
  return std::format("the {} {} of {}", selection, format_for_display(count),
                     format_for_display(total_count));
}

}  // namespace thalweg
