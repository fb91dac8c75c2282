#include "algorithms/drainage/temporary_cuts.hpp"

#include "algorithms/landscape_program.hpp"
#include "thalweg/error.hpp"

namespace thalweg {

TemporaryCuts::TemporaryCuts(const GridContext& context, const Grid<float>& height, const Cuts& cuts)
    : context_(context),
      height_(height),
      cells_(context.device(),
             context.generate_vector(
                 cuts.cells.size(),
                 [&](std::size_t i) { return context.shape().get_index(cuts.cells[i].x, cuts.cells[i].y); })),
      original_heights_(context.device(), cells_.size()) {
  launch_items(context, landscape_kernel("gather_cells"), cells_.size(), cells_, int{sizeof(float)},
               as_untyped(height), as_untyped(original_heights_));
  launch_items(context, landscape_kernel("lower_cut_cells"), cells_.size(), context.shape(),
               Buffer<CutCell>(context.device(), cuts.cells), height);
}

TemporaryCuts::~TemporaryCuts() {
  try {
    launch_items(context_, landscape_kernel("scatter_cells"), cells_.size(), cells_, int{sizeof(float)},
                 as_untyped(original_heights_), as_untyped(height_));
  } catch (const DeviceError&) {
    context_.device().defer_error(std::current_exception());
  }
}

}  // namespace thalweg
