#include <gdal_priv.h>
#include <ogr_spatialref.h>

#include <cmath>

#include "engine/files.hpp"
#include "grid/angles.hpp"
#include "io/common/gdal_support.hpp"
#include "io/raster/dem.hpp"
#include "io/vector/features.hpp"
#include "io/vector/vector_writer.hpp"
#include "job/raster_output.hpp"
#include "platform/strings.hpp"

namespace thalweg::testing {
namespace {

Georeference create_georeference(int column_count, int row_count, const Georeference::Affine& affine,
                                 const char* definition) {
  OGRSpatialReference crs;
  crs.SetFromUserInput(definition);
  crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  return {column_count, row_count, affine, &crs};
}

/// Returns a grid of 100 m x 100 m, with its lower left corner on zone 33's meridian at 45° N.
Georeference create_utm_georeference() {
  return create_georeference(100, 100, {500000, 1, 0, 4983050.4, 0, -1}, "EPSG:32633");
}

TEST(Georeference, CellsOfTheGlobeSumToTheEllipsoidsArea) {
  double area = 0;
  for (const Spacing& row :
       create_georeference(3600, 1800, {-180, 0.1, 0, 90, 0, -0.1}, "EPSG:4326").compute_spacings()) {
    area += 3600.0 * row.area;
  }
  EXPECT_NEAR(area / 510'065'621.724e6, 1, 1e-6);
}

TEST(Georeference, UtmCellsHaveTheirStatedSize) {
  for (const Spacing& cell :
       create_georeference(9, 9, {200000, 2, 0, 1000000, 0, -3}, "EPSG:32633").compute_spacings()) {
    EXPECT_EQ(std::tuple(cell.dx, cell.dy, cell.area, cell.skew), std::tuple(2.0F, 3.0F, 6.0F, 0.0F));
  }
}

// On a sinusoidal map a step down a column also moves east, by longitude x sin(latitude).
TEST(Georeference, SinusoidalCellsAreSkewedAndKeepTheirArea) {
  constexpr double radius = 6371000;
  const auto grid = create_georeference(1000, 50, {4e6, 1000, 0, 5e6, 0, -1000}, "+proj=sinu +R=6371000");
  const auto spacings = grid.compute_spacings();
  const Shape& shape = grid.shape();
  for (const int x : {0, 500, 999}) {
    const auto [east, north] = grid.to_crs(x + 0.5, 20.5);
    const double shear = east / radius * std::tan(north / radius);
    const Spacing& cell = spacings[20 * shape.spacing_block_count() + (x >> shape.spacing_shift)];
    EXPECT_NEAR(cell.area, 1e6, 1);
    EXPECT_NEAR(cell.dy, 1000 * std::hypot(1, shear), 2);
    EXPECT_NEAR(cell.skew, -shear / std::hypot(1, shear), 2e-3);
  }
}

TEST(Georeference, TrueNorthFollowsMeridiansAndRotation) {
  const auto east_of_meridian = create_georeference(9, 9, {700000, 1, 0, 5e6, 0, -1}, "EPSG:32633")
                                    .get_geographic_position(0, 0)
                                    .value();
  EXPECT_NEAR(east_of_meridian.north,
              -(east_of_meridian.longitude - 15) * std::sin(east_of_meridian.latitude * degree), 1e-3);
  const double c = std::cos(30 * degree);
  const auto rotated = create_georeference(9, 9, {500000, c, -0.5, 4982950.4, -0.5, -c}, "EPSG:32633");
  EXPECT_NEAR(rotated.get_up_azimuth(), 30, 1e-9);
  EXPECT_NEAR(rotated.get_geographic_position(0, 0)->north, -30, 1e-5);
  EXPECT_NEAR(rotated.get_geographic_position(0, 0)->latitude, 45, 1e-6);
}

TEST(Georeference, SouthUpFilesAreFlipped) {
  const auto grid = create_georeference(4, 10, {500000, 1, 0, 5e6, 0, 1}, "EPSG:32633");
  EXPECT_EQ(grid.to_file_row(0), 9);
  EXPECT_EQ(grid.to_grid(500001, 5e6 + 8).y, 2);
  EXPECT_EQ(grid.get_up_azimuth(), 0);
}

TEST(Points, AreReadFromCommonCsvDialects) {
  const TemporaryDirectory directory;
  for (const char* text : {
           "name,x,y\nWeir,500010.5,4983030\n",
           "\xEF\xBB\xBFX;Y;Name\r\n\r\n500010,5;4983030;Weir\r\n;;\r\n",
           "Gauges, 2024\n\nNAME\tEasting (m)\tNorthing (m)\nWeir\t\"500,010.5\"\t4 983 030",
           "sep=;\nname;x;y;\nWeir;500.010,5;4.983.030;\n",
           "# survey\nx y name\n500010.5   4983030 Weir\n",
           "name, Latitude, LON\nWeir, 45.0007165, 15.0001332\n",
           "WKT,name\n\"POINT (500010.5 4983030)\",Weir\n",
       }) {
    SCOPED_TRACE(text);
    const auto points =
        read_points(directory.write_file("points.csv", text), create_utm_georeference()).points;
    ASSERT_EQ(points.size(), 1U);
    EXPECT_NEAR(points[0].x, 10.5, 0.01);
    EXPECT_NEAR(points[0].y, 20.4, 0.01);
    EXPECT_TRUE(points[0].name.starts_with("point 1 (\"Weir\")"));
  }
}

TEST(Points, ErrorsNameTheCause) {
  const TemporaryDirectory directory;
  for (const auto& [text, expected_message] : std::vector<std::pair<std::string, std::string>>{
           {"id,x,y\nA,500010,4983030\nB,1,2\n", "point 2 (\"B\")"},
           {"x;y\n500010,5;4983030\nabout 5;4983030\n", "has \"about 5\" for x"},
           {"x,y\n500010,\n", "has no number for y"},
           {"x,y\n500010,5,4983030,5\n", "more cells than its header"},
           {"500010,4983030\n", "needs a header"},
           {"x,y\n", "no points"},
           {"name,x,y\n\xE9,500010,4983030\n", "UTF-8"},
           {"x,y,X\n500010,4983030,500020\n", "two columns"},
       }) {
    expect_error(
        [&, &text = text] {
          read_points(directory.write_file("points.csv", text), create_utm_georeference());
        },
        expected_message);
  }
}

TEST(Tables, KeepCodesAndAmbiguousNumbersAsText) {
  const TemporaryDirectory directory;
  const Table table =
      read_table(directory.write_file("t.csv", "code,count,rain,ambiguous\n007,1,0.5,\"1,234\"\n8,2,NA,5\n"));
  EXPECT_EQ(table.rows[0][0].to_string(), "007");
  EXPECT_EQ(table.fields[1].type, FieldType::integer);
  EXPECT_EQ(table.rows[0][2].get_number(), 0.5);
  EXPECT_FALSE(table.rows[1][2].get_number());
  EXPECT_EQ(table.fields[3].type, FieldType::text);
}

TEST(VectorWriter, RenamesConflictingFieldsAndEscapesFormulas) {
  const TemporaryDirectory directory;
  const Dem dem(directory.write_dem(), {.z_unit = "cm"});
  VectorWriter writer({.path = directory.get_path("out.csv")}, dem.georeference(), dem.height_unit().metres);
  writer
      .create_layer("out", Geometry::point_z, {{"id", FieldType::integer}},
                    {{"ID", FieldType::text}, {"fid"}}, [] {})
      .write_point({0.5, 0.5, 2}, {7}, {"=1+1", -3.5});
  writer.finish([] {});
  const Table table = read_table(directory.get_path("out.csv"));
  EXPECT_EQ(table.rows[0][0].to_string(), "POINT Z (1005 2015 200)");
  EXPECT_EQ(table.rows[0][find_field(table.fields, {"input_id"}).value()].to_string(), "'=1+1");
  EXPECT_EQ(table.rows[0][find_field(table.fields, {"input_fid"}).value()].get_number(), -3.5);
}

TEST(RasterOutput, ConvertsNodataAndWritesInTheBackground) {
  const TemporaryDirectory directory;
  const auto grid = create_georeference(3, 700, {500000, 1, 0, 5e6, 0, 1}, "EPSG:32633");
  RasterOutput writer({.path = directory.get_path("out.tif")}, grid, {Storage::int32, {{"a"}, {"b"}}},
                      nullptr);
  for (const int band : {1, 2}) {
    const auto source = [band](int y, void* row, std::size_t column_count) {
      std::fill_n(static_cast<float*>(row), column_count, y == 0 ? NAN : static_cast<float>(y * band));
    };
    writer.write_band(
        Storage::float32, source, ignore_progress,
        band == 1 ? RasterOutput::WriteMode::asynchronous_copy : RasterOutput::WriteMode::asynchronous);
  }
  writer.finish([] {});
  std::vector<int> column(700);
  ASSERT_EQ(open_dataset(directory.get_path("out.tif"), GDAL_OF_RASTER)
                ->GetRasterBand(2)
                ->RasterIO(GF_Read, 2, 0, 1, 700, column.data(), 1, 700, GDT_Int32, 0, 0),
            CE_None);
  EXPECT_EQ(column[699], nodata_of(Storage::int32));
  for (int row = 0; row < 699; ++row) ASSERT_EQ(column[row], 2 * (699 - row));
}

}  // namespace
}  // namespace thalweg::testing
