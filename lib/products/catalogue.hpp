#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pipeline/stage.hpp"

namespace thalweg {

// Each is defined in the source file of its name. The catalogue is their union.
std::vector<ProductDefinition> define_breaches_products();
std::vector<ProductDefinition> define_channels_products();
std::vector<ProductDefinition> define_depressions_products();
std::vector<ProductDefinition> define_drainage_products();
std::vector<ProductDefinition> define_fields_products();
std::vector<ProductDefinition> define_flow_lengths_products();
std::vector<ProductDefinition> define_hillslopes_products();
std::vector<ProductDefinition> define_inundation_products();
std::vector<ProductDefinition> define_network_products();
std::vector<ProductDefinition> define_rays_products();
std::vector<ProductDefinition> define_streamlines_products();
std::vector<ProductDefinition> define_terrain_shape_products();
std::vector<ProductDefinition> define_water_products();
std::vector<ProductDefinition> define_water_bodies_products();
std::vector<ProductDefinition> define_watersheds_products();
std::vector<ProductDefinition> define_waves_products();

/// Throws an Error that suggests the nearest product if there is none of this name.
const ProductDefinition& find_product_definition(std::string_view name);

/// Returns the options of a map: every product's, once for each name. None is required, and an option whose
/// default differs between products has no default.
const std::vector<Option>& get_merged_options();

/// Returns the one of `names` with the smallest edit distance from `query`.
std::string find_nearest_name(std::string_view query, const std::vector<std::string>& names);

}  // namespace thalweg
