#include "products/streamline_distribution.hpp"

#include "algorithms/streamlines/distribution.hpp"
#include "io/vector/product_layers.hpp"
#include "pipeline/output.hpp"
#include "pipeline/stage_context.hpp"
#include "products/channels.hpp"
#include "products/fields.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

using DistributionStage = Stage<std::vector<DistributionBin>>;

template <const Stage<Grid<float>>& DensityStage, const Stage<Grid<float>>& LengthStage>
DistributionStage define_distribution_stage(const char* name) {
  return {name,
          {{&channel_stage, &DensityStage, &LengthStage, &surface_stage}},
          {.nanoseconds_per_cell = 20},
          [](StageContext& stage) {
            const Network& network = stage.get(channel_stage);
            const Grid<float>& length = stage.get(LengthStage);
            const Grid<float>& density = stage.get(DensityStage);
            return bin_streamlines(density, length, stage.get(surface_stage).cover, network);
          }};
}

const DistributionStage downstream_distribution_stage =
    define_distribution_stage<specific_area_stage, mean_length_stage>("downstream distribution");
const DistributionStage upstream_distribution_stage =
    define_distribution_stage<dispersal_area_stage, dispersal_length_stage>("upstream distribution");

void write_streamline_distribution(StageContext& stage, Output& output) {
  // GDAL would write an empty FlatGeobuf, and only the .dbf of a shapefile.
  if (const std::string extension = output.get_file_extension(); extension == ".fgb" || extension == ".shp") {
    throw Error("streamline-distribution has no geometry, which a " + extension + " file needs",
                "end its name in .csv or .gpkg");
  }
  const auto& downstream_bins = stage.get(downstream_distribution_stage);
  const auto& upstream_bins = stage.get(upstream_distribution_stage);
  const Layer layer = output.create_layer("streamline_distribution", Geometry::none,
                                          get_layer_fields("streamline_distribution"));
  const auto write_bins = [&](const char* direction, const std::vector<DistributionBin>& bins) {
    for (const DistributionBin& bin : bins) {
      layer.write_row({direction, bin.min_density, bin.max_density, bin.min_length, bin.max_length,
                       bin.cell_count, bin.channel_cell_count, bin.head_count});
    }
  };
  write_bins("down", downstream_bins);
  write_bins("up", upstream_bins);
}

}  // namespace

ProductDefinition define_streamline_distribution() {
  return {
      .product = {.name = "streamline-distribution",
                  .title = "Streamline distribution",
                  .group = "Streamlines",
                  .storage = Storage::vector,
                  .help = "A table without geometry: the joint histogram of streamline density and mean "
                          "length, downstream and upstream, in logarithmic bins, with the channel cells and "
                          "heads in each bin."},
      .dependencies = {{&downstream_distribution_stage, &upstream_distribution_stage}},
      .write = write_streamline_distribution};
}

}  // namespace thalweg
