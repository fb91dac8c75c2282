#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "execution/archive.hpp"
#include "thalweg/catalogue.hpp"

namespace thalweg {

class Output;
class StageContext;

struct StageBase;

/// The stages and options that a stage or a product may request from its StageContext. These lists determine
/// each product's options, and when a stage's result can be freed.
struct Dependencies {
  std::vector<const StageBase*> stages;
  std::vector<const Option*> options;
};

/// The resources that a stage uses, for the progress bar and for choosing between memory and tiles.
struct Cost {
  double nanoseconds_per_cell = 1;         ///< Approximate, on one core.
  double result_bytes_per_cell = 0;        ///< Held for as long as the result is cached.
  double peak_bytes_per_cell = 0;          ///< Held while the stage runs, its result included.
  double largest_grid_bytes_per_cell = 4;  ///< Compared with a device's limit on one allocation.
  double transient_bytes_per_cell = 0;     ///< The part of the peak that is a sweep's transients.
};

struct StageBase {
  std::string name;  ///< Shown with the progress, and a key under "seconds" in report.json.
  Dependencies dependencies;
  Cost cost;
  std::function<std::shared_ptr<const void>(StageContext&)> compute;
  /// Null, or a predicate for a stage that only some options enable. A disabled stage adds nothing to the
  /// memory estimate, and keeps no other stage's result alive.
  bool (*is_enabled)(const StageContext&) = nullptr;
  /// True if the stage cannot run in tiles. See FullGridStage.
  bool requires_full_grid = false;
  /// Serialization for checkpoints. Null if the result's type is not Archivable, so it is always recomputed.
  void (*save)(ArchiveWriter&, const void* result) = nullptr;
  std::shared_ptr<const void> (*load)(ArchiveReader&) = nullptr;
};

/// A step whose result a job computes at most once. Stages are constants at namespace scope.
template <class Result>
struct Stage : StageBase {
  Stage(std::string stage_name, Dependencies stage_dependencies, Cost stage_cost,
        Result (*function)(StageContext&), bool (*predicate)(const StageContext&) = nullptr)
      : StageBase{
            std::move(stage_name), std::move(stage_dependencies), stage_cost,
            [function](StageContext& context) { return std::make_shared<const Result>(function(context)); },
            predicate} {
    if constexpr (Archivable<Result>) {
      save = [](ArchiveWriter& archive, const void* result) {
        archive.put(*static_cast<const Result*>(result));
      };
      load = [](ArchiveReader& archive) -> std::shared_ptr<const void> {
        return std::make_shared<const Result>(archive.get<Result>());
      };
    }
  }
};

/// A stage whose algorithm needs the whole grid on the device. A job that enables one cannot run in tiles.
template <class Result>
struct FullGridStage : Stage<Result> {
  FullGridStage(std::string stage_name, Dependencies stage_dependencies, Cost stage_cost,
                Result (*function)(StageContext&), bool (*predicate)(const StageContext&) = nullptr)
      : Stage<Result>(std::move(stage_name), std::move(stage_dependencies), stage_cost, function, predicate) {
    this->requires_full_grid = true;
  }
};

/// A product with its dependencies and its writer.
struct ProductDefinition {
  Product product;
  Dependencies dependencies;
  std::function<void(StageContext&, Output&)> write;
  /// Optional. Changes the default layout, which is one band with the product's name, unit and storage. It
  /// runs before any cell is read, so it should also reject options that contradict each other.
  std::function<void(const StageContext&, Layout&)> configure_layout;
  /// Replaces `write`: the stage, one of `dependencies`, that writes StageContext::get_streamed_output() as
  /// it runs.
  const StageBase* streamed_by = nullptr;
};

/// Returns the options of `dependencies`, followed by those of every stage that they depend on, each once.
std::vector<const Option*> collect_options(const Dependencies& dependencies);

}  // namespace thalweg
