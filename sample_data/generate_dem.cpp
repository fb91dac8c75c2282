// Writes a generated landscape as a GeoTIFF, and its true channels, heads and knickpoints as CSV files.

#include <gdal_priv.h>
#include <ogr_spatialref.h>

#include <CLI/CLI.hpp>
#include <array>
#include <fstream>
#include <iomanip>
#include <iostream>

#include "landscape.hpp"

namespace {

using namespace thalweg::sample;

// The north-west corner is an arbitrary position in UTM zone 10 N.
constexpr int epsg = 32610;
constexpr double west = 500000;
constexpr double north = 4400000;

void write_dem(const std::string& path, const LandscapeParameters& parameters, Landscape& landscape) {
  GDALAllRegister();
  const int size = parameters.size;
  const GDALDatasetUniquePtr dem(GetGDALDriverManager()->GetDriverByName("GTiff")->Create(
      path.c_str(), size, size, 1, GDT_Float32, nullptr));
  if (!dem) throw std::runtime_error("cannot create " + path);
  std::array<double, 6> affine{west, parameters.cell_size, 0, north, 0, -parameters.cell_size};
  OGRSpatialReference crs;
  crs.importFromEPSG(epsg);
  GDALSetGeoTransform(dem.get(), affine.data());
  dem->SetSpatialRef(&crs);
  dem->SetMetadataItem("CONCAVITY", CPLSPrintf("%.9g", parameters.slope_law.concavity));
  dem->SetMetadataItem("STEEPNESS", CPLSPrintf("%.9g", parameters.slope_law.steepness));
  dem->SetMetadataItem("UPSTREAM_STEEPNESS", CPLSPrintf("%.9g", parameters.slope_law.upstream_steepness));
  dem->SetMetadataItem("CURVATURE", CPLSPrintf("%.9g", parameters.curvature));
  if (dem->GetRasterBand(1)->RasterIO(GF_Write, 0, 0, size, size, landscape.elevations.data(), size, size,
                                      GDT_Float32, 0, 0, nullptr) != CE_None) {
    throw std::runtime_error("cannot write " + path);
  }
}

std::ofstream create_table(const std::string& path, const char* header) {
  std::ofstream table(path);
  if (!table) throw std::runtime_error("cannot create " + path);
  table.exceptions(std::ios::failbit | std::ios::badbit);
  table << header << '\n' << std::setprecision(10);
  return table;
}

void write_points(const std::string& path, const std::vector<Position>& points) {
  std::ofstream table = create_table(path, "x,y");
  for (const Position& point : points) table << west + point.x << ',' << north - point.y << '\n';
  table.close();
}

void write_channels(const std::string& path, const ChannelNetwork& network) {
  std::ofstream table = create_table(path, "x,y,elevation,area,chi,downstream");
  for (const ChannelVertex& vertex : network) {
    table << west + vertex.position.x << ',' << north - vertex.position.y << ',' << base_level + vertex.height
          << ',' << vertex.area << ',' << vertex.chi << ',' << vertex.downstream << '\n';
  }
  table.close();
}

void add_landscape_options(CLI::App& app, LandscapeParameters& parameters) {
  SlopeLaw& law = parameters.slope_law;
  const auto add_positive_option = [&](const char* name, double& value, const char* description) {
    return app.add_option(name, value, description)->check(CLI::PositiveNumber);
  };
  app.add_option("--size", parameters.size, "Cells along each side")
      ->check(CLI::Range(16, 1 << 17))
      ->capture_default_str();
  add_positive_option("--cell", parameters.cell_size, "Cell size (m)")->capture_default_str();
  add_positive_option("--valley-spacing", parameters.valley_spacing,
                      "Minimum distance from a head to a larger channel (m)")
      ->capture_default_str();
  app.add_option("--concavity", law.concavity, "The exponent of slope = steepness * area^-concavity")
      ->check(CLI::Range(0.2, 0.8))
      ->capture_default_str();
  add_positive_option("--steepness", law.steepness,
                      "By default, the slope is 0.12 where the area is the valley spacing squared");
  auto* curvature = add_positive_option("--curvature", parameters.curvature,
                                        "Erosion rate over diffusivity (1/m): the hillslopes' negative "
                                        "Laplacian. By default 0.6 / valley spacing");
  app.add_flag_callback(
         "--no-diffusion", [&] { parameters.curvature = std::numeric_limits<double>::infinity(); },
         "Make hillslopes of uniform gradient, with sharp ridges")
      ->excludes(curvature);
  auto* knickpoint = add_positive_option("--knickpoint-height", law.knickpoint_height,
                                         "Height above the outlets at which the steepness changes (m)");
  add_positive_option("--upstream-steepness", law.upstream_steepness,
                      "Steepness above the knickpoints. By default a third of the steepness")
      ->needs(knickpoint);
  app.add_option("--noise", parameters.noise, "Standard deviation of the noise (m)")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  app.add_option("--seed", parameters.seed, "Random seed of the network and the noise")
      ->capture_default_str();
}

/// These defaults give slopes that do not depend on the valley spacing.
void apply_derived_defaults(LandscapeParameters& parameters) {
  SlopeLaw& law = parameters.slope_law;
  if (law.steepness == 0) law.steepness = 0.12 * std::pow(parameters.valley_spacing, 2 * law.concavity);
  if (law.upstream_steepness == 0)
    law.upstream_steepness = std::isinf(law.knickpoint_height) ? law.steepness : law.steepness / 3;
  if (parameters.curvature == 0) parameters.curvature = 0.6 / parameters.valley_spacing;
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Generates a steady-state landscape with known channels, concavity, steepness and curvature");
  LandscapeParameters parameters;
  std::string dem_path;
  std::string heads_path;
  std::string channels_path;
  std::string knickpoints_path;
  app.add_option("dem", dem_path, "The GeoTIFF to write")->required();
  app.add_option("--heads", heads_path, "A CSV of the true heads to write");
  app.add_option("--channels", channels_path, "A CSV of the true channel vertices to write");
  app.add_option("--knickpoints", knickpoints_path, "A CSV of the true knickpoints to write");
  add_landscape_options(app, parameters);
  CLI11_PARSE(app, argc, argv);
  if (parameters.valley_spacing < 8 * parameters.cell_size)
    throw std::runtime_error("--valley-spacing must be at least 8 times --cell");
  apply_derived_defaults(parameters);

  Landscape landscape = generate_landscape(parameters);
  write_dem(dem_path, parameters, landscape);
  if (!heads_path.empty()) write_points(heads_path, find_heads(landscape.network));
  if (!channels_path.empty()) write_channels(channels_path, landscape.network);
  if (!knickpoints_path.empty()) {
    write_points(knickpoints_path,
                 find_height_crossings(landscape.network, parameters.slope_law.knickpoint_height));
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
