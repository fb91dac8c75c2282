#include <gdal_priv.h>
#include <gtest/gtest.h>
#include <ogrsf_frmts.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "engine/files.hpp"
#include "io/common/gdal_support.hpp"
#include "thalweg/job.hpp"

namespace thalweg::testing {
namespace {

using Json = nlohmann::json;

constexpr int row_count = 150;
constexpr int column_count = 70;
constexpr GeoTransform utm_geotransform{500000, 10, 0, 4000000, 0, -10};

/// Returns valleys that drain south. The heights are integers from 0 to 127, which every type holds.
template <class T = float>
std::vector<T> create_valleys() {
  std::vector<T> heights;
  for (int y = 0; y < row_count; ++y) {
    for (int x = 0; x < column_count; ++x)
      heights.push_back(
          static_cast<T>(std::round(90 - 0.5 * y + std::abs(x % 30 - 15) + 3 * std::sin(x * y))));
  }
  return heights;
}

template <class T>
InputArray create_utm_array(const std::vector<T>& cells) {
  return {.cells = create_array_view(cells, row_count, column_count),
          .geotransform = utm_geotransform,
          .crs = "EPSG:32610"};
}

void write_geotiff(const std::string& path, std::vector<float> cells, GeoTransform geotransform) {
  const GDALDatasetUniquePtr dataset(
      find_driver_by_name("GTiff")->Create(path.c_str(), column_count, row_count, 1, GDT_Float32, nullptr));
  OGRSpatialReference crs;
  crs.importFromEPSG(32610);
  dataset->SetSpatialRef(&crs);
  GDALSetGeoTransform(dataset.get(), geotransform.data());
  dataset->GetRasterBand(1)->SetNoDataValue(50);
  ASSERT_EQ(dataset->GetRasterBand(1)->RasterIO(GF_Write, 0, 0, column_count, row_count, cells.data(),
                                                column_count, row_count, GDT_Float32, 0, 0),
            CE_None);
}

/// Bit patterns make NaN equal to itself.
std::vector<std::uint32_t> get_bits(const RasterArray& array, int band_index = 0) {
  std::vector<std::uint32_t> bits;
  for (const float value : array.get_cells<float>(band_index))
    bits.push_back(std::bit_cast<std::uint32_t>(value));
  return bits;
}

std::vector<std::uint32_t> read_bits(GDALDataset& dataset, int band_index = 0) {
  std::vector<std::uint32_t> bits(std::size_t{row_count} * column_count);
  EXPECT_EQ(dataset.GetRasterBand(band_index + 1)
                ->RasterIO(GF_Read, 0, 0, column_count, row_count, bits.data(), column_count, row_count,
                           GDT_Float32, 0, 0),
            CE_None);
  return bits;
}

std::vector<std::uint32_t> compute_area_bits(const InputArray& dem, const Settings& settings = {}) {
  return get_bits(Job(dem, settings).compute_array("area"));
}

TEST(Arrays, EqualFilesInMemoryAndInTiles) {
  const TemporaryDirectory directory;
  const auto heights = create_valleys();
  for (const GeoTransform& geotransform : {utm_geotransform, GeoTransform{500000, 10, 0, 4000000, 0, 10}}) {
    write_geotiff(directory.get_path("dem.tif"), heights, geotransform);
    InputArray dem = create_utm_array(heights);
    dem.geotransform = geotransform;
    dem.cells.nodata = 50;
    Settings file_settings;
    file_settings.set("weights", directory.get_path("dem.tif"));
    const auto expected = read_bits(*Job(directory.get_path("dem.tif"), file_settings).raster("area"));
    for (const bool is_tiled : {false, true}) {
      Settings settings;
      settings.set_array("weights", {dem.cells}).set("scratch", directory.get_path(""));
      if (is_tiled) settings.set("tile-rows", "64");
      Job job(dem, settings);
      const RasterArray area = job.compute_array("area");
      EXPECT_EQ(Json::parse(job.report()).contains("tiling"), is_tiled);
      EXPECT_EQ(get_bits(area), expected);
      EXPECT_EQ(area.geotransform, geotransform);
      EXPECT_TRUE(area.crs.contains("UTM zone 10N"));
      EXPECT_TRUE(std::isnan(area.nodata));
      EXPECT_EQ(area.bands.at(0).name, "area");
    }
  }
}

template <class T>
void expect_heights_preserved() {
  auto heights = create_valleys<T>();
  if (std::is_signed_v<T>) heights[column_count - 1] = static_cast<T>(-3);
  InputArray dem = create_utm_array(heights);
  dem.cells.nodata = 50;
  const RasterArray filled = Job(dem, Settings().set("z-unit", "m")).compute_array("filled");
  // Filling changes no cell on the edge of the grid.
  for (std::size_t index = column_count - 1; index < heights.size(); index += column_count) {
    const double height = filled.type == DataType::float32 ? filled.get_cells<float>()[index]
                                                           : filled.get_cells<double>()[index];
    EXPECT_TRUE(heights[index] == 50 ? std::isnan(height) : height == static_cast<double>(heights[index]))
        << static_cast<int>(dem.cells.type) << " at " << index;
  }
}

TEST(Arrays, AcceptEveryDataType) {
  []<class... T> { (expect_heights_preserved<T>(), ...); }
      .
      operator()<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                 std::int64_t, std::uint64_t, float, double>();
}

TEST(Arrays, AcceptNegativeTransposedAndUnalignedStrides) {
  const auto heights = create_valleys();
  const auto expected = compute_area_bits(create_utm_array(heights));
  using Strides = std::array<std::int64_t, 2>;
  for (const Strides strides : {Strides{-4 * column_count, 4}, Strides{4 * column_count, -4},
                                Strides{4, 4 * row_count}, Strides{-5, -5 * row_count}}) {
    std::vector<std::byte> buffer(heights.size() * 10);
    std::byte* origin = &buffer[buffer.size() / 2];
    for (std::int64_t index = 0; index < std::ssize(heights); ++index)
      std::memcpy(origin + (index / column_count * strides[0] + index % column_count * strides[1]),
                  &heights[index], 4);
    InputArray dem = create_utm_array(heights);
    dem.cells.data = origin;
    dem.cells.strides = strides;
    EXPECT_EQ(compute_area_bits(dem), expected) << strides[0] << ", " << strides[1];
  }
}

TEST(Arrays, BroadcastZeroStrides) {
  const auto heights = create_valleys();
  const std::vector weights(heights.size(), 2.0F);
  const float weight = 2;
  const ArrayView broadcast{&weight, DataType::float32, row_count, column_count, {{0, 0}}};
  EXPECT_EQ(compute_area_bits(create_utm_array(heights), Settings().set_array("weights", {broadcast})),
            compute_area_bits(create_utm_array(heights),
                              Settings().set_array("weights", create_utm_array(weights))));
}

TEST(Arrays, UniformRainEqualsANumber) {
  const auto heights = create_valleys();
  // At 36 mm/h a step would end exactly at the depth of a dry face, where rounding decides.
  const std::vector<std::uint16_t> rain(heights.size(), 37);
  Settings settings;
  settings.set("duration", "20").set_array("rain", {create_array_view(rain, row_count, column_count)});
  const RasterArray actual = Job(create_utm_array(heights), settings).compute_array("water-depth");
  const RasterArray expected =
      Job(create_utm_array(heights), settings.set("rain", "37")).compute_array("water-depth");
  EXPECT_TRUE(settings.arrays().empty());
  EXPECT_GT(std::ranges::max(expected.get_cells<float>()), 1e-4);
  for (std::size_t index = 0; index < heights.size(); ++index)
    ASSERT_NEAR(actual.get_cells<float>()[index], expected.get_cells<float>()[index], 1e-8);
}

TEST(Arrays, ReturnEveryBand) {
  const auto heights = create_valleys();
  Job job(create_utm_array(heights), Settings().set("azimuths", "4"));
  const RasterArray horizon = job.compute_array("horizon");
  const auto dataset = job.raster("horizon");
  ASSERT_EQ(horizon.bands.size(), 4);
  for (int index = 0; index < 4; ++index) {
    EXPECT_EQ(horizon.bands[index].name, dataset->GetRasterBand(index + 1)->GetDescription());
    EXPECT_EQ(get_bits(horizon, index), read_bits(*dataset, index));
  }
}

TEST(Arrays, SmallCellSizeIsInMetres) {
  const auto heights = create_valleys();
  std::vector<std::uint8_t> mask(heights.size(), 1);
  std::fill_n(mask.begin(), 50 * column_count, 0);
  Job job({.cells = create_array_view(heights, row_count, column_count), .cell_size = {{0.001, 0.002}}},
          Settings().set_array("mask", {create_array_view(mask, row_count, column_count)}));
  const RasterArray area = job.compute_array("area");
  EXPECT_EQ(area.crs, "");
  EXPECT_EQ(area.geotransform, (GeoTransform{0, 0.001, 0, 0.002 * row_count, 0, -0.002}));
  EXPECT_NEAR(Json::parse(job.report()).at("area_total_m2").get<double>(), 100 * column_count * 2e-6, 1e-8);
}

TEST(Arrays, RejectInvalidInput) {
  const auto heights = create_valleys();
  const auto expect_invalid = [&](const std::function<void(InputArray&)>& modify,
                                  const std::string& message) {
    InputArray dem = create_utm_array(heights);
    modify(dem);
    expect_error([&] { const Job job(dem); }, message);
  };
  expect_invalid([](auto& dem) { dem.cells.data = nullptr; }, "dem-array has a null data pointer");
  expect_invalid([](auto& dem) { dem.cells.row_count = 0; }, "has 0 rows and 70 columns");
  expect_invalid([](auto& dem) { dem.cells.strides = {column_count, 1}; }, "give strides in bytes");
  expect_invalid([](auto& dem) { dem.cells.strides = {INT64_MIN, 4}; }, "give strides in bytes");
  expect_invalid([](auto& dem) { dem.crs = "unknown"; }, "not a horizontal CRS");
  expect_invalid([](auto& dem) { dem.geotransform = GeoTransform{}; }, "cell size of 0");
  expect_invalid([](auto& dem) { dem.geotransform.reset(); }, "a CRS but no geotransform");
  expect_invalid([](auto& dem) { dem.cell_size = {1, 1}; }, "both a cell size and a geotransform");
  expect_invalid([](auto& dem) { dem = {dem.cells}; }, "has no cell size");
  expect_invalid([](auto& dem) { dem = {dem.cells, {{-1, -1}}}; }, "cell size of -1 x -1");

  const InputArray dem = create_utm_array(heights);
  const InputArray transposed{create_array_view(heights, column_count, row_count)};
  expect_error([&] { create_array_view(heights, 10, 10); }, "10500 cells cannot have 10 rows");
  expect_error([&] { Settings().set_array("device", dem); }, "--device takes no array");
  expect_error([&] { const Job job(dem, Settings().set_array("weights", transposed)); },
               "--weights has 70 rows and 150 columns, but the DEM has 150 and 70");
  const RasterArray area = Job(dem).compute_array("area");
  expect_error([&] { std::ignore = area.get_cells<double>(); }, "type differs");
  expect_error([&] { std::ignore = area.get_cells<float>(1); }, "no band with index 1");

  InputArray distant = dem;
  distant.geotransform->at(0) += 1e5;
  expect_error([&] { compute_area_bits(dem, Settings().set_array("weights", distant)); },
               "weights-array has no data over the DEM");
}

TEST(Arrays, OwnerAndNameLastAsLongAsTheJob) {
  auto heights = std::make_shared<std::vector<float>>(create_valleys());
  std::string name;
  {
    std::optional<Job> job;
    {
      InputArray array = create_utm_array(*heights);
      array.cells.owner = heights;
      Settings settings;
      name = settings.set_array("weights", array).values().at("weights").front();
      job.emplace(array, settings);
    }
    EXPECT_EQ(heights.use_count(), 3);
    EXPECT_TRUE(try_open_dataset(name, GDAL_OF_RASTER));
    EXPECT_FALSE(try_open_dataset("weights-array", GDAL_OF_RASTER));
    EXPECT_TRUE(job->input_files("area").empty());
  }
  EXPECT_EQ(heights.use_count(), 1);
  EXPECT_FALSE(try_open_dataset(name, GDAL_OF_RASTER));
}

TEST(Arrays, FilesNameTheArraysWithoutTokens) {
  const TemporaryDirectory directory;
  const auto heights = create_valleys();
  const InputArray dem = create_utm_array(heights);
  Job job(dem, Settings().set_array("weights", dem));
  job.write("area", directory.get_path("area.tif"));
  const auto file = open_dataset(directory.get_path("area.tif"), GDAL_OF_RASTER);
  EXPECT_EQ(read_bits(*file), get_bits(job.compute_array("area")));
  EXPECT_STREQ(file->GetMetadataItem("THALWEG_DEM"), "dem-array");
  EXPECT_EQ(Json::parse(file->GetMetadataItem("THALWEG_OPTIONS")).at("weights"), "weights-array");

  const auto paths = job.map(directory.get_path("map"), {"area", "network"});
  EXPECT_GE(paths.size(), 4);
  for (const std::string& path : paths) {
    std::ifstream stream(path, std::ios::binary);
    EXPECT_FALSE(std::string(std::istreambuf_iterator(stream), {}).contains("credential")) << path;
  }
  EXPECT_EQ(Json::parse(job.report()).at("dem").at("name"), "dem-array");
}

TEST(Arrays, FeaturesEqualThoseOfAFile) {
  const TemporaryDirectory directory;
  const auto heights = create_valleys();
  Settings settings;
  settings.set("channel-area", "20000").set("scratch", directory.get_path(""));
  Job(create_utm_array(heights), settings).write("network", directory.get_path("network.gpkg"));
  const auto file = open_dataset(directory.get_path("network.gpkg"), GDAL_OF_VECTOR);
  for (const bool is_tiled : {false, true}) {
    if (is_tiled) settings.set("tile-rows", "64");
    const auto tables = Job(create_utm_array(heights), settings).compute_features("network");
    ASSERT_EQ(tables.size(), product("network").layers.size());
    EXPECT_GT(tables.front().geometries.size(), 1);
    for (const FeatureTable& table : tables) {
      OGRLayer& layer = *file->GetLayerByName(table.name.c_str());
      ASSERT_EQ(std::ssize(table.geometries), layer.GetFeatureCount());
      ASSERT_EQ(std::ssize(table.columns), layer.GetLayerDefn()->GetFieldCount());
      for (std::size_t index = 0; const auto& feature : layer) {
        std::vector<std::uint8_t> wkb(feature->GetGeometryRef()->WkbSize());
        feature->GetGeometryRef()->exportToWkb(wkbNDR, wkb.data(), wkbVariantIso);
        EXPECT_EQ(table.geometries[index], wkb);
        for (const auto& [name, type, values] : table.columns) {
          const int field = feature->GetFieldIndex(name.c_str());
          FeatureTable::FieldValue expected = feature->GetFieldAsString(field);
          if (type == FeatureTable::FieldType::integer)
            expected = std::int64_t{feature->GetFieldAsInteger64(field)};
          if (type == FeatureTable::FieldType::real) expected = feature->GetFieldAsDouble(field);
          if (!feature->IsFieldSetAndNotNull(field)) expected = std::monostate();
          EXPECT_EQ(values.at(index), expected) << table.name << "." << name;
        }
        ++index;
      }
    }
  }
}

TEST(ReusedJob, ReportsOnlyItsLatestCall) {
  const auto heights = create_valleys();
  for (const bool keeps_stages : {false, true}) {
    SCOPED_TRACE(keeps_stages);
    const TemporaryDirectory directory;
    Job job(create_utm_array(heights), Settings().set("overwrite", "true"));
    job.keep_stages(keeps_stages);
    job.map(directory.get_path("map"), {"filled"});
    job.map(directory.get_path("map"), {"network"});
    const Json first = Json::parse(job.report());
    EXPECT_EQ(first.at("products"), Json::array({"network"}));
    EXPECT_TRUE(first.at("notices").dump().contains("kept from an earlier job"));
    EXPECT_TRUE(first.contains("reach_count"));

    std::ignore = job.compute_array("area");
    Json second = Json::parse(job.report());
    EXPECT_TRUE(second.at("seconds").contains("writing area"));
    EXPECT_FALSE(second.at("seconds").contains("writing network"));
    EXPECT_EQ(second.at("seconds").contains("reading"), !keeps_stages);
    EXPECT_EQ(second.at("area_total_m2"), first.at("area_total_m2"));

    Job fresh_job(create_utm_array(heights));
    std::ignore = fresh_job.compute_array("area");
    Json expected = Json::parse(fresh_job.report());
    expected.erase("seconds");
    second.erase("seconds");
    EXPECT_EQ(second, expected);
  }
}

}  // namespace
}  // namespace thalweg::testing
