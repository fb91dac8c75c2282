#include "io/vector/layer_schema.hpp"

namespace thalweg {

std::vector<LayerSchema> define_channel_layers() {
  using enum FieldType;
  const std::vector<Field> node_fields{{"reach_id", integer}, {"strahler", integer}, {"outlet_distance_m"}};
  return {
      {{"network"},
       "reaches",
       {{"id", integer},
        {"downstream_id", integer},
        {"strahler", integer},
        {"shreve", integer},
        {"hack", integer},
        {"length_m"},
        {"drop_m"},
        {"slope"},
        {"area_m2"},
        {"outlet_distance_m"},
        {"chi_m"},
        {"steepness"},
        {"edge_cut", boolean},
        {"water_body_id", integer}},
       false,
       13},
      {{"network"}, "heads", node_fields},
      {{"network"}, "confluences", node_fields},
      {{"network"}, "outlets", {{"reach_id", integer}, {"strahler", integer}, {"area_m2"}}},
      {{"network"}, "basins", {{"id", integer}, {"area_m2"}}},
      {{"network", "water-bodies"},
       "water_bodies",
       {{"id", integer}, {"kind", text}, {"level_m"}, {"area_m2"}, {"catchment_m2"}}},
      {{"network", "breaches"},
       "breaches",
       {{"id", integer}, {"length_m"}, {"depth_m"}, {"area_m2"}, {"source", text}}},
      {{"network"},
       "main_catchments",
       {{"id", integer}, {"downstream_id", integer}, {"area_m2"}, {"catchment_m2"}}},
  };
}

}  // namespace thalweg
