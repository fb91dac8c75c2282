// The names and fields of the layers that products write. Products create their layers from them, and they
// identify Thalweg's own layers in formats that have no metadata.
#pragma once

#include <string>
#include <vector>

#include "io/table/table.hpp"

namespace thalweg {

/// The metadata key that marks a GeoPackage layer as Thalweg's. Its value is the layer's name.
constexpr const char* layer_metadata_key = "THALWEG_LAYER";

/// Returns the layers of the vector product `product_name`, in the order in which they are written.
std::vector<std::string> list_product_layers(const std::string& product_name);

/// Returns the fields that every layer `layer_name` starts with. Throws std::logic_error for an unknown name.
const std::vector<Field>& get_layer_fields(const std::string& layer_name);

/// Returns whether `field_names`, apart from those that a format adds, are the fields of Thalweg's layer
/// `layer_name`.
bool has_product_fields(const std::string& layer_name, const std::vector<std::string>& field_names);

/// The start of every style that Thalweg writes. QGIS starts those that it saves with a DOCTYPE.
constexpr const char* style_prefix =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<qgis version=\"3.22.0\" styleCategories=\"Symbology";

}  // namespace thalweg
