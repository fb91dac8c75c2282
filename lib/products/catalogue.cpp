#include "thalweg/catalogue.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <numeric>
#include <set>

#include "platform/strings.hpp"
#include "products/catalogue.hpp"
#include "products/common_options.hpp"
#include "thalweg/error.hpp"

namespace thalweg {

namespace {

std::vector<ProductDefinition> collect_product_definitions() {
  std::vector<ProductDefinition> definitions;
  constexpr std::array families{
      define_channels_products,     define_drainage_products,   define_water_bodies_products,
      define_depressions_products,  define_breaches_products,   define_fields_products,
      define_flow_lengths_products, define_hillslopes_products, define_network_products,
      define_watersheds_products,   define_rays_products,       define_streamlines_products,
      define_water_products,        define_waves_products,      define_terrain_shape_products,
      define_inundation_products};
  for (const auto family : families) std::ranges::move(family(), std::back_inserter(definitions));
  constexpr std::array<std::string_view, 7> groups{"Drainage",   "Flow",  "Streamlines", "Channels",
                                                   "Hillslopes", "Water", "Light"};
  std::ranges::stable_sort(definitions, {}, [&](const ProductDefinition& definition) {
    return std::ranges::find(groups, definition.product.group);
  });
  for (ProductDefinition& definition : definitions) {
    Product& declaration = definition.product;
    declaration.options = collect_options(definition.dependencies);
    // The options that every product has come last.
    std::ranges::stable_partition(declaration.options, [](const Option* option) {
      return !std::ranges::contains(get_dem_options(), option);
    });
    if (declaration.extension.empty())
      declaration.extension = declaration.storage == Storage::vector ? "gpkg" : "tif";
  }
  return definitions;
}

const std::vector<ProductDefinition>& get_product_definitions() {
  static const auto cached = collect_product_definitions();
  return cached;
}

/// Returns the Levenshtein distance between `a` and `b`.
std::size_t compute_edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char character : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t substitution_cost = diagonal + (character == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substitution_cost, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// Combines two products' options of the same name. A default or limit on which they differ is dropped.
void merge_option(Option& merged, const Option& other) {
  if (merged.fallback != other.fallback) merged.fallback.clear();
  if (merged.minimum != other.minimum) merged.minimum.reset();
  if (merged.maximum != other.maximum) merged.maximum.reset();
  for (const auto& choice : other.choices) {
    if (!std::ranges::contains(merged.choices, choice)) merged.choices.push_back(choice);
  }
  if (!merged.help.contains(other.help)) merged.help += " Or: " + other.help;
}

}  // namespace

std::string find_nearest_name(std::string_view query, const std::vector<std::string>& names) {
  query = query.substr(0, 64);
  // A name that contains `query` counts as one edit away, so it ranks above an unrelated short name.
  return *std::ranges::min_element(names, {}, [&](const std::string& name) {
    const bool contains_query = query.size() > 3 && name.contains(query);
    return std::pair(contains_query ? 1 : compute_edit_distance(query, name), name.size());
  });
}

const ProductDefinition& find_product_definition(std::string_view name) {
  const std::string normalized_name = normalize_name(name);
  std::vector<std::string> names;
  for (const ProductDefinition& candidate : get_product_definitions()) {
    if (candidate.product.name == normalized_name) return candidate;
    names.push_back(candidate.product.name);
  }
  throw Error(std::format("there is no product \"{}\"", name),
              std::format("did you mean {}?", find_nearest_name(normalized_name, names)));
}

const std::vector<Option>& get_merged_options() {
  static const auto cached = [] {
    std::vector<Option> merged;
    for (const Product& declaration : products()) {
      for (const Option* option : declaration.options) {
        const auto existing = std::ranges::find(merged, option->name, &Option::name);
        if (existing == merged.end()) {
          merged.emplace_back(*option).required = false;
        } else {
          merge_option(*existing, *option);
        }
      }
    }
    return merged;
  }();
  return cached;
}

std::string nearest_option(std::string_view raw_name, const std::vector<const Option*>& known) {
  std::vector<std::string> names(known.size());
  std::ranges::transform(known, names.begin(), &Option::name);
  return find_nearest_name(normalize_name(raw_name), names);
}

std::string_view version() { return THALWEG_VERSION; }

const std::vector<Product>& products() {
  static const auto cached = [] {
    std::vector<Product> product_list(get_product_definitions().size());
    std::ranges::transform(get_product_definitions(), product_list.begin(), &ProductDefinition::product);
    return product_list;
  }();
  return cached;
}

const Product& product(std::string_view name) {
  return products()[&find_product_definition(name) - get_product_definitions().data()];
}

const std::vector<const Option*>& options() {
  static const auto cached = [] {
    std::vector<const Option*> option_list;
    for (const Option& option : get_merged_options()) option_list.push_back(&option);
    option_list.append_range(job_options());
    return option_list;
  }();
  return cached;
}

}  // namespace thalweg
