#include "job/output_request.hpp"

#include "products/catalogue.hpp"

namespace thalweg {

OutputRequest create_output_request(const JobState& job, std::string_view product_name, bool as_vector,
                                    const std::string& file_name) {
  const auto table_limit = job.limit_tables();
  const ProductDefinition& definition = find_product_definition(product_name);
  const Product& product = definition.product;
  job.settings.check_values(product);
  Layout layout{product.storage, {{product.name, product.unit}}};
  if (definition.configure_layout) definition.configure_layout(job.scheduler, layout);
  if (as_vector && product.also_vector) layout.storage = Storage::vector;
  if (as_vector != (layout.storage == Storage::vector)) {
    throw Error(product.name + (as_vector ? " is a raster, not features" : " is features, not a raster"));
  }
  return {&definition, layout, file_name, {&product, layout, file_name}};
}

Destination create_destination(const JobState& job, const OutputRequest& request) {
  const Product& product = request.definition->product;
  Report options;
  options.set_options("", job.settings, product.options, PathStyle::file_name);
  Destination destination{.display_name = product.name,
                          .metadata = {{"THALWEG_VERSION", std::string(version())},
                                       {"THALWEG_PRODUCT", product.name},
                                       {"THALWEG_DEM", get_display_name(job.dem.name())},
                                       {"THALWEG_OPTIONS", options.to_json("", -1)}}};
  if (request.layout.storage != Storage::vector)
    destination.metadata["AREA_OR_POINT"] = job.dem.is_pixel_point() ? "Point" : "Area";
  return destination;
}

std::vector<const Option*> list_options(const std::vector<OutputRequest>& requests) {
  std::vector<const Option*> options;
  for (const OutputRequest& request : requests) options.append_range(request.definition->product.options);
  return options;
}

}  // namespace thalweg
