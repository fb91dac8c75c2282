#include "help.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>
#include <sstream>
#include <utility>

#include "arguments.hpp"
#include "thalweg/featured_products.hpp"

namespace thalweg::cli {
namespace {

constexpr std::size_t line_width = 100;
constexpr std::size_t description_indent = 28;

/// Returns `label`, followed by `text` wrapped in a column that starts at `indent`.
std::string format_paragraph(const std::string& label, const std::string& text, std::size_t indent) {
  std::string result;
  std::string line = label;
  if (!label.empty() && label.size() + 2 > indent) result = std::exchange(line, {}) + "\n";
  line.resize(indent, ' ');
  std::istringstream words(text);
  for (std::string word; words >> word; line += word) {
    if (line.size() == indent) continue;
    if (line.size() + 1 + word.size() > line_width) {
      result += std::exchange(line, std::string(indent, ' ')) + "\n";
    } else {
      line += ' ';
    }
  }
  return result + line + "\n";
}

std::string format_title(const Product& product) {
  return product.title + (product.unit.empty() ? "" : " (" + product.unit + ")");
}

std::string get_placeholder(const Option& option) {
  // Indexed by OptionKind.
  constexpr std::array placeholders{"",        " N",      " NUMBER", "",      " TEXT",        " TEXT",
                                    " RASTER", " POINTS", " LINES",  " FILE", " NUMBER|FILE", " RASTER"};
  // The choices of a number are keywords that it also takes.
  std::string placeholder = placeholders.at(static_cast<std::size_t>(option.kind));
  for (const auto& choice : option.choices) placeholder += (placeholder.empty() ? " " : "|") + choice;
  return placeholder;
}

std::string describe_option(const Option& option) {
  std::ostringstream constraints;
  constraints.precision(15);
  if (option.required) constraints << "; required";
  if (!option.alternative.empty()) constraints << " without --" << option.alternative;
  if (!option.unit.empty()) constraints << "; " << option.unit;
  if (option.minimum) constraints << (option.above_minimum ? "; above " : "; from ") << *option.minimum;
  if (option.maximum) constraints << (option.minimum ? " " : "; ") << "up to " << *option.maximum;
  if (!option.fallback.empty()) constraints << "; default " << option.fallback;
  const std::string suffix = constraints.str().empty() ? "" : " [" + constraints.str().substr(2) + "]";
  return format_paragraph("  --" + option.name + get_placeholder(option), option.help + suffix,
                          description_indent);
}

std::string format_section(const std::string& heading, const std::vector<const Option*>& option_list) {
  std::string text = "\n" + heading + ":\n";
  for (const Option* option : option_list) text += describe_option(*option);
  return text;
}

std::string format_job_section() {
  auto option_list = job_options();
  for (const Option& option : get_command_options()) option_list.push_back(&option);
  return format_section("Running", option_list);
}

/// Returns the names of the products that are not featured, in columns, with each group's name before them.
std::string format_product_index() {
  constexpr std::size_t column_count = 4;
  auto others = products() | std::views::filter([](const Product& product) {
                  return !std::ranges::contains(get_featured_products(), &product);
                });
  const auto have_same_group = [](const Product& a, const Product& b) { return a.group == b.group; };
  std::string text;
  for (auto group : others | std::views::chunk_by(have_same_group)) {
    std::string label = group.front().group + ":";
    for (auto row : group | std::views::chunk(column_count)) {
      text += std::format("  {:<12}", std::exchange(label, {}));
      for (const Product& product : row) text += std::format("  {:<18} ", product.name);
      text += "\n";
    }
  }
  return text;
}

}  // namespace

std::string format_general_help() {
  std::string text = "Thalweg " + std::string(version()) +
                     ": streamlines, channels, basins, water and light from a raw DEM.\n\n"
                     "Usage:\n"
                     "  thalweg map DEM DIR       Map the landscape: several products and a report\n"
                     "  thalweg PRODUCT DEM OUT   One product; the format follows OUT's extension\n"
                     "  thalweg devices           List the CPU and the OpenCL devices\n"
                     "  thalweg describe --json   Print the products and their options\n"
                     "  thalweg serve             Answer a program's queries, as JSON on standard input\n"
                     "  thalweg COMMAND --help    Options and examples\n\n"
                     "Main products:\n";
  for (const Product* product : get_featured_products())
    text += format_paragraph("  " + product->name, format_title(*product), description_indent);
  return text + "\nMore products:\n" + format_product_index() +
         "\nLengths are ground metres and areas ground m², whatever the DEM's CRS.\n";
}

std::string format_map_help() {
  std::string names;
  std::vector option_list{&products_option};
  for (const Product& product : products()) {
    if (!product.in_default_map) continue;
    names += (names.empty() ? "" : ", ") + product.name;
    for (const Option* option : product.options) {
      if (!std::ranges::contains(option_list, option)) option_list.push_back(option);
    }
  }
  return "Usage: thalweg map DEM DIR [options]\n\n" +
         format_paragraph(
             "",
             "Writes several products of one DEM into a directory, with report.json, and computes what they "
             "share once. By default: " +
                 names + ". The options of any other product that is asked for apply too.",
             0) +
         format_section("Options", option_list) + format_job_section() +
         "\nExamples:\n"
         "  thalweg map dem.tif results\n"
         "  thalweg map dem.tif results --products filled,area,wetness --overwrite\n";
}

std::string format_product_help(const Product& product) {
  std::string example = "  thalweg " + product.name + " dem.tif " + product.name + "." + product.extension;
  const bool has_no_required_option = std::ranges::none_of(product.options, &Option::required);
  std::string examples = has_no_required_option ? example + "\n" : "";
  if (!product.example.empty()) examples += example + " " + product.example + "\n";
  return "Usage: thalweg " + product.name + " DEM OUT [options]\n\n" +
         format_paragraph("", format_title(product) + ". " + product.help, 0) +
         format_section("Options", product.options) + format_job_section() + "\nExamples:\n" + examples;
}

}  // namespace thalweg::cli
