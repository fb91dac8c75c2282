#pragma once

#include <string>
#include <vector>

#include "io/table/table.hpp"

namespace thalweg {

struct LayerSchema {
  std::vector<std::string> products;
  std::string name;
  std::vector<Field> fields;
  bool has_more_fields = false;  ///< Whether fields follow that depend on the job.
  /// How many of `fields` a layer of format version 1 has, if not all. New fields are appended.
  std::size_t min_field_count = fields.size();
};

// Each is defined in the source file of its name. A product's layers are written in the order of its schemas.
std::vector<LayerSchema> define_channel_layers();
std::vector<LayerSchema> define_hillslope_layers();
std::vector<LayerSchema> define_water_layers();

}  // namespace thalweg
