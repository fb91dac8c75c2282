#include "io/vector/layer_schema.hpp"

namespace thalweg {

std::vector<LayerSchema> define_water_layers() {
  using enum FieldType;
  return {
      {{"rating-curves"},
       "rating_curves",
       {{"reach_id", integer},
        {"stage_m"},
        {"discharge_m3_s"},
        {"flow_area_m2"},
        {"top_width_m"},
        {"wetted_perimeter_m"},
        {"slope"},
        {"catchment_m2"}}},
      {{"water-crossings"},
       "crossings",
       {{"id", integer},
        {"name", text},
        {"source", text},
        {"shape", text},
        {"width_m"},
        {"height_m"},
        {"barrels", integer},
        {"length_m"},
        {"inlet_invert_m"},
        {"outlet_invert_m"},
        {"peak_discharge_m3_s"},
        {"max_headwater_m"}}},
      {{"water-gauges", "wave-gauges"},
       "gauges",
       {{"gauge", integer}, {"time_s"}, {"date_time", date_time}},
       true},
  };
}

}  // namespace thalweg
