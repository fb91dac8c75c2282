#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/raster/dem.hpp"
#include "io/vector/layer.hpp"
#include "presentation/preview.hpp"
#include "thalweg/catalogue.hpp"

namespace thalweg {

struct MappedLayer {
  std::string name;
  Geometry geometry = Geometry::none;
  std::string path;  ///< The path of its file until the commit.
};

/// The data for styles and images, collected while a product is written.
struct MappedProduct {
  const Product* product = nullptr;
  Layout layout;
  std::string file_name;
  Preview preview;                  ///< Set for a raster product.
  std::vector<MappedLayer> layers;  ///< The layers of a vector product that have geometry.
  std::vector<MappedLayer> tables;  ///< Its layers without geometry.
};

/// Adds a file beside the products, in the same commit.
using AddFile = std::function<void(const std::string& file_name, std::string_view bytes)>;

/// A map whose products are written but not yet under their final names.
struct FinishedMap {
  const Dem& dem;
  TerrainPreview terrain;
  std::vector<MappedProduct> products;
  std::string report_json;

  /// Returns null if the map lacks the product.
  [[nodiscard]] const MappedProduct* find_product(std::string_view name) const {
    for (const MappedProduct& mapped : products) {
      if (mapped.product->name == name) return &mapped;
    }
    return nullptr;
  }
};

constexpr const char* overview_name = "overview.png";
constexpr const char* page_name = "report.html";

/// Adds the overview image, the report page and the styles to the map.
void write_presentation_files(const FinishedMap& map, const AddFile& add_file);

}  // namespace thalweg
