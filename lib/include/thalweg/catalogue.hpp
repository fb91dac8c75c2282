#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "thalweg/export.hpp"

namespace thalweg {

enum class OptionKind {
  flag,
  integer,
  number,
  choice,
  text,
  texts,           ///< May be given several times.
  raster,          ///< The name of anything that GDAL opens as a raster.
  points,          ///< A vector file or a table.
  lines,           ///< A vector file.
  region,          ///< A raster or polygons.
  number_or_file,  ///< A constant, or a raster or table of values.
  rasters,         ///< A raster that may be given several times.
};

constexpr bool is_repeatable(OptionKind kind) {
  return kind == OptionKind::texts || kind == OptionKind::rasters;
}

/// A parameter, declared once for the command, GDAL and QGIS. Unrelated products may declare different
/// options with the same name, such as `points`.
struct Option {
  std::string name;   ///< Kebab-case, without leading dashes.
  std::string title;  ///< A label for dialogs.
  OptionKind kind = OptionKind::number;
  std::string unit;
  std::string fallback;  ///< The default value as text; empty if there is none.
  std::optional<double> minimum;
  std::optional<double> maximum;
  bool above_minimum = false;  ///< The minimum is exclusive.
  std::vector<std::string> choices;
  bool required = false;
  bool advanced = false;  ///< Dialogs list it among the advanced parameters.
  std::string help;
  std::string alternative;  ///< The name of an option that may be set in place of this required one.
};

/// How a product's values are stored. Nodata is NaN for floats, 255 for bytes and INT32_MIN for int32.
enum class Storage { byte, int32, float32, float64, vector };

/// The symbology that suits a product.
enum class Style {
  elevation,
  linear,
  logarithmic,
  compass,
  categories,
  order,
  mask,
  depth,
  shade,
  lines,
  network
};

/// A raster or a set of vector layers that Thalweg computes from a DEM.
struct Product {
  std::string name;
  std::string title;
  std::string group;  ///< Drainage, Flow, Streamlines, Channels, Hillslopes, Water or Light.
  Storage storage = Storage::float32;
  std::string unit;
  Style style = Style::linear;
  bool in_default_map = false;
  std::string help;
  std::string example;                 ///< Example options, shown after `thalweg NAME DEM OUT`.
  bool also_vector = false;            ///< A raster that is written as features to a vector format.
  std::string extension;               ///< The file extension in a map; by default "tif" or "gpkg".
  std::vector<std::string> layers;     ///< The layer names, if the product has several.
  std::vector<const Option*> options;  ///< Every option of its stages.
};

/// One band of a raster product.
struct Band {
  std::string name;
  std::string unit;
  std::map<std::string, std::string> metadata;
};

/// A product's storage type and bands, for one DEM and its options.
struct Layout {
  Storage storage = Storage::float32;
  std::vector<Band> bands;
};

/// Returns the value that marks a raster's cells without data.
THALWEG_EXPORT double nodata_of(Storage storage);

THALWEG_EXPORT std::string_view version();
THALWEG_EXPORT const std::vector<Product>& products();
/// Returns the product with this name, or throws an Error that suggests the most similar name.
THALWEG_EXPORT const Product& product(std::string_view name);
/// Returns the options of every product and job_options(), one for each name.
THALWEG_EXPORT const std::vector<const Option*>& options();
/// Returns the options that control how a job runs and not what it computes, such as `device` and `memory`.
THALWEG_EXPORT const std::vector<const Option*>& job_options();
/// Returns the name among `candidates` that is most similar to `mistyped_name`.
THALWEG_EXPORT std::string nearest_option(std::string_view mistyped_name,
                                          const std::vector<const Option*>& candidates);
/// Returns the whole catalogue, as `thalweg describe --json` prints it.
THALWEG_EXPORT std::string describe_json();

}  // namespace thalweg
