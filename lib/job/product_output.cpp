#include "job/product_output.hpp"

#include <tuple>
#include <utility>

#include "execution/tiling.hpp"
#include "io/vector/vector_formats.hpp"
#include "platform/strings.hpp"
#include "platform/thread_pool.hpp"
#include "presentation/styles.hpp"
#include "products/common_options.hpp"

namespace thalweg {
namespace {

template <class T>
RowSource fold_typed_rows(const RowSource& source, T nodata, const Georeference& grid) {
  return [source, nodata, &grid](int y, void* file_row, std::size_t column_count) {
    std::vector<T> row(grid.shape().column_count);
    source(y, row.data(), row.size());
    grid.column_wrap().fold_row<T>(row, nodata, {static_cast<T*>(file_row), column_count});
  };
}

/// Returns the rows of `source`, which is on `grid`, on the raster's own grid.
RowSource fold_row_source(const RowSource& source, Storage type, const Georeference& grid) {
  if (!grid.column_wrap()) return source;
  const double nodata = nodata_of(type);
  if (type == Storage::byte) return fold_typed_rows(source, static_cast<std::uint8_t>(nodata), grid);
  if (type == Storage::int32) return fold_typed_rows(source, static_cast<std::int32_t>(nodata), grid);
  if (type == Storage::float32) return fold_typed_rows(source, static_cast<float>(nodata), grid);
  return fold_typed_rows(source, nodata, grid);
}

}  // namespace

ProductOutput::ProductOutput(StageContext& stage, const Dependencies& dependencies,
                             const Destination& destination, Layout layout, MappedProduct* mapped,
                             bool is_merged)
    : stage_(stage),
      product_grid_(get_product_grid(stage.dem(), dependencies)),
      layout_(std::move(layout)),
      destination_(destination),
      heartbeat_([&stage] { stage.progress()(0); }),
      mapped_(mapped),
      is_merged_(is_merged) {
  if (mapped_ != nullptr) mapped_->layers = mapped_->tables = {};
  // Reading the option records its use. A map passes it to raster outputs only.
  if (!destination.creation_options.empty()) std::ignore = stage.get_strings(creation_option);
  if (layout_.storage == Storage::vector) {
    vector_.emplace(destination, product_grid_, stage.dem().height_unit().metres);
  } else {
    raster_.emplace(destination, stage.dem().georeference(), layout_, mapped_);
  }
}

std::string ProductOutput::get_file_extension() const {
  return to_lower_case(to_utf8(to_path(destination_.display_name).extension()));
}

Layer ProductOutput::create_layer(const std::string& name, Geometry geometry,
                                  const std::vector<Field>& fields, const std::vector<Field>& inherited) {
  vector_.value().set_queue_capacity(choose_queue_capacity());
  const Layer new_layer = vector_->create_layer(name, geometry, fields, inherited, [this] { heartbeat_(); });
  if (mapped_ != nullptr)
    (geometry == Geometry::none ? mapped_->tables : mapped_->layers)
        .push_back({name, geometry, vector_->path()});
  return new_layer;
}

std::size_t ProductOutput::choose_queue_capacity() const {
  if (!allows_background_writes_ || destination_.path.empty() || configure_thread_pool() == 1) return 0;
  // A short queue lets features be prepared while others are stored. A long one lets the next products be
  // computed too.
  constexpr std::size_t min_bytes = 2 << 20;
  return stage_.is_last_output() ? min_bytes
                                 : min_bytes + sizeof(double) * product_grid_.shape().cell_count();
}

RasterOutput::WriteMode ProductOutput::choose_write_mode(bool is_grid) const {
  using enum RasterOutput::WriteMode;
  const bool is_last_band = raster_.value().is_next_band_last();
  if (!allows_background_writes_ || destination_.path.empty() || (is_last_band && stage_.is_last_output()))
    return synchronous;
  // A background write retains its band, and saves time only where cores would be idle. Tiles wait for the
  // disk or for workers, and have no memory for a copy.
  const bool is_tiled = stage_.tiling() != nullptr;
  const DeviceInfo& device = stage_.device().info();
  const bool has_idle_cores =
      is_tiled || !device.shares_host_memory || (device.is_cpu && device.compute_units >= 8);
  if (!has_idle_cores) return synchronous;
  if (is_grid && is_last_band) return asynchronous;
  return is_tiled ? synchronous : asynchronous_copy;
}

void ProductOutput::write_rows(Storage source_type, const RowSource& source, bool is_grid) {
  // Frees memory for the raster.
  if (destination_.path.empty() && !raster_.value().has_bands()) stage_.device().trim();
  // One band's progress is not that of a product with several, or of the stage that streams them.
  const bool is_single_band = layout_.bands.size() == 1;
  const Progress progress = [is_single_band, report_progress = stage_.progress()](double fraction) {
    report_progress(is_single_band ? fraction : 0);
  };
  raster_.value().write_band(source_type, fold_row_source(source, source_type, product_grid_), progress,
                             choose_write_mode(is_grid));
}

bool ProductOutput::can_store_style() const {
  if (raster_) return !is_merged_;
  return mapped_->layers.size() <= 1 || !holds_several_layers(destination_.path) ||
         to_lower_case(destination_.path).ends_with(".gpkg");
}

std::shared_ptr<GDALDataset> ProductOutput::finish(const std::function<void()>& heartbeat) {
  heartbeat_ = heartbeat;  // No stage is running now.
  if (mapped_ != nullptr && !can_store_style()) {
    stage_.log_notice("ignored " + Message::option(qml_option.name) +
                      ", because QGIS would apply one style to every layer of " + mapped_->file_name);
  }
  // One .qml file cannot serve a GeoPackage of several layers.
  if (mapped_ != nullptr && mapped_->layers.size() > (is_merged_ ? 0 : 1))
    add_style_table(mapped_->layers, destination_, *this);
  return raster_ ? raster_->finish(heartbeat) : vector_->finish(heartbeat);
}

}  // namespace thalweg
