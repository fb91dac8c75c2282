#include "io/vector/layer_schema.hpp"

namespace thalweg {

std::vector<LayerSchema> define_hillslope_layers() {
  using enum FieldType;
  return {
      {{"watersheds"},
       "watersheds",
       {{"watershed", integer},
        {"downstream", integer},
        {"area_m2"},
        {"snapped_m"},
        {"outlet_x"},
        {"outlet_y"},
        {"edge_cut", boolean},
        {"snap_ambiguous", boolean},
        {"longest_path_m"},
        {"slope_1085"},
        {"mean_slope"},
        {"min_elevation_m"},
        {"mean_elevation_m"},
        {"max_elevation_m"},
        {"concentration_time_min"},
        {"water_body_fraction"},
        {"closed_area_m2"}},
       true,
       7},
      {{"depressions"},
       "depressions",
       {{"id", integer},
        {"parent_id", integer},
        {"area_m2"},
        {"volume_m3"},
        {"depth_m"},
        {"spill_level_m"},
        {"spill_x"},
        {"spill_y"},
        {"catchment_m2"},
        {"runoff_to_fill_mm"},
        {"closed", boolean}}},
      {{"watersheds", "longest-paths"},
       "longest_paths",
       {{"watershed", integer}, {"length_m"}, {"drop_m"}, {"slope_1085"}}},
      {{"streamlines"},
       "streamlines",
       {{"seed", integer},
        {"direction", text},
        {"length_m"},
        {"drop_m"},
        {"steps", integer},
        {"ending", text}},
       true},
  };
}

}  // namespace thalweg
