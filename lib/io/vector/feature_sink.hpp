#pragma once

#include <ogrsf_frmts.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/vector/feature_batch.hpp"
#include "io/vector/packed_index.hpp"

namespace thalweg {

/// Stores features in a new layer of GDAL.
class FeatureSink {
 public:
  /// Adds `fields` under names that differ in more than case, from each other and from the format's own.
  FeatureSink(OGRLayer& layer, const GDALDriver& driver, const std::vector<Field>& fields, bool packs_index,
              std::string error_cause);

  void write_features(const FeatureBatch& batch);
  /// Writes the packed index, if there is one.
  void finish(GDALDataset& dataset);

 private:
  /// Puts an apostrophe before text that a spreadsheet would run as a formula. XLSX and ODS declare each
  /// cell's type, but GDAL writes an ODS string that starts with "of:=" as a formula.
  [[nodiscard]] std::string escape_formula(const std::string& text) const;
  void set_field(int index, const Value& value);

  OGRLayer& layer_;
  std::string error_cause_;
  bool is_csv_;
  bool is_ods_;
  std::vector<int> field_indices_;
  std::unique_ptr<OGRFeature> feature_;
  std::optional<PackedIndex> index_;
};

}  // namespace thalweg
