#include <tbb/parallel_invoke.h>

#include "platform/parallel.hpp"
#include "presentation/finished_map.hpp"
#include "presentation/overview.hpp"
#include "presentation/relief.hpp"
#include "presentation/report_page.hpp"
#include "presentation/styles.hpp"

namespace thalweg {

void write_presentation_files(const FinishedMap& map, const AddFile& add_file) {
  const ReportReader report(map.report_json);
  Preview relief;
  std::optional<DrawnNetwork> network;
  std::optional<LayerFigures> layer_figures;
  // parallel_invoke runs its last function on this thread, which has already opened PROJ's database. The
  // layers are read first, because adding a style locks their GeoPackage.
  tbb::parallel_invoke([&] { relief = compute_hillshade(map.terrain); },
                       [&] {
                         network.emplace(map);
                         layer_figures.emplace(map, report);
                       });

  // Encoding the overview takes as long as the other parts together, so it is a task of its own.
  ReportParts parts{.layer_figures = std::move(*layer_figures),
                    .images = std::vector<MapImage>(map.products.size())};
  const auto present_product = [&](std::int64_t i) {
    const MappedProduct& mapped = map.products[i];
    add_style_files(mapped, add_file);
    if (mapped.layout.storage != Storage::vector) parts.images[i] = render_product_image(map, mapped, relief);
  };
  tbb::parallel_invoke(
      [&] { parallel_for_each(std::ssize(parts.images), present_product); },
      [&] { parts.terrain_sections = render_terrain_sections(map, *network, report, parts.layer_figures); },
      [&] { parts.overview_png = render_overview_png(map, relief, *network); });
  add_file(overview_name, parts.overview_png);
  add_file(page_name, render_report_page(map, *network, report, parts));
}

}  // namespace thalweg
