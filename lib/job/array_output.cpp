#include "job/array_output.hpp"

#include <ogr_p.h>
#include <ogrsf_frmts.h>

#include <format>

#include "io/common/gdal_support.hpp"
#include "io/raster/array_conversion.hpp"
#include "job/memory_output.hpp"
#include "job/output_request.hpp"

namespace thalweg {
namespace {

DataType to_data_type(Storage storage) {
  if (storage == Storage::byte) return DataType::uint8;
  if (storage == Storage::int32) return DataType::int32;
  return storage == Storage::float32 ? DataType::float32 : DataType::float64;
}

/// Shares the cells of an in-memory dataset, and reads those of a tiled job's temporary file.
std::shared_ptr<void> get_band_cells(const std::shared_ptr<GDALDataset>& dataset, int band_number,
                                     DataType type) {
  if (dataset->GetDriver() != find_driver_by_name("GTiff")) {
    if (void* cells = dataset->GetInternalHandle(std::format("MEMORY{}", band_number).c_str()))
      return {dataset, cells};
  }
  const int column_count = dataset->GetRasterXSize();
  const int row_count = dataset->GetRasterYSize();
  auto cells = allocate_cells(row_count, column_count, type, "the result");
  const GdalErrors errors;
  errors.check(dataset->GetRasterBand(band_number)
                       ->RasterIO(GF_Read, 0, 0, column_count, row_count, cells.get(), column_count,
                                  row_count, get_gdal_type(type), 0, 0) == CE_None,
               "cannot read the result from the scratch directory");
  return cells;
}

FeatureTable::FieldType to_table_field_type(OGRFieldType type) {
  if (type == OFTInteger || type == OFTInteger64) return FeatureTable::FieldType::integer;
  return type == OFTReal ? FeatureTable::FieldType::real : FeatureTable::FieldType::text;
}

FeatureTable::FieldValue read_table_value(const OGRFeature& feature, int index,
                                          FeatureTable::FieldType type) {
  if (!feature.IsFieldSetAndNotNull(index)) return {};
  if (type == FeatureTable::FieldType::integer) return std::int64_t{feature.GetFieldAsInteger64(index)};
  if (type == FeatureTable::FieldType::real) return feature.GetFieldAsDouble(index);
  if (feature.GetFieldDefnRef(index)->GetType() != OFTDateTime) return feature.GetFieldAsString(index);
  const std::unique_ptr<char, decltype(&VSIFree)> iso_text(OGRGetXMLDateTime(feature.GetRawFieldRef(index)),
                                                           VSIFree);
  return iso_text.get();
}

FeatureTable read_feature_table(OGRLayer& layer, const std::string& crs) {
  const GdalErrors errors;
  FeatureTable table{.name = layer.GetName(), .crs = crs};
  const OGRFeatureDefn& definition = *layer.GetLayerDefn();
  for (int index = 0; index < definition.GetFieldCount(); ++index) {
    const OGRFieldDefn& field = *definition.GetFieldDefn(index);
    table.columns.push_back({field.GetNameRef(), to_table_field_type(field.GetType()), {}});
  }
  for (const auto& feature : layer) {
    for (int index = 0; FeatureTable::Column & column : table.columns)
      column.values.push_back(read_table_value(*feature, index++, column.type));
    auto& wkb = table.geometries.emplace_back();
    if (const OGRGeometry* geometry = feature->GetGeometryRef()) {
      wkb.resize(geometry->WkbSize());
      geometry->exportToWkb(wkbNDR, wkb.data(), wkbVariantIso);
    }
  }
  errors.check(true, std::format("cannot read the layer {} of the result", table.name));
  return table;
}

}  // namespace

RasterArray compute_raster_array(JobState& job, std::string_view product_name) {
  const auto dataset = compute_dataset(job, product_name, false);
  const Layout layout = create_output_request(job, product_name, false).layout;
  const Georeference& georeference = job.dem.georeference();
  RasterArray array{.type = to_data_type(layout.storage),
                    .row_count = georeference.shape().row_count,
                    .column_count = georeference.shape().column_count,
                    .nodata = nodata_of(layout.storage),
                    .geotransform = georeference.file_affine(),
                    .crs = export_wkt(georeference.crs()),
                    .bands = layout.bands};
  for (int band_number = 1; band_number <= dataset->GetRasterCount(); ++band_number)
    array.band_cells.push_back(get_band_cells(dataset, band_number, array.type));
  return array;
}

std::vector<FeatureTable> compute_feature_tables(JobState& job, std::string_view product_name) {
  const auto dataset = compute_dataset(job, product_name, true);
  const std::string crs = export_wkt(job.dem.georeference().crs());
  std::vector<FeatureTable> tables;
  for (OGRLayer* layer : dataset->GetLayers()) tables.push_back(read_feature_table(*layer, crs));
  return tables;
}

}  // namespace thalweg
