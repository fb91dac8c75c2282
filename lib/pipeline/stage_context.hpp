#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/raster/dem.hpp"
#include "io/table/table.hpp"
#include "pipeline/stage.hpp"
#include "thalweg/message.hpp"

namespace thalweg {

/// The interface through which a stage or a product's writer reads other stages' results, options and the
/// DEM. Requesting a stage or an option that is not among its Dependencies throws std::logic_error.
class StageContext {
 public:
  StageContext() = default;
  StageContext(const StageContext&) = delete;
  StageContext& operator=(const StageContext&) = delete;
  virtual ~StageContext() = default;

  /// Returns the result of one of the caller's direct dependencies, which is computed on first use. It is
  /// valid until the caller returns or releases it. A copy of a grid shares its memory, and so keeps it
  /// alive.
  template <class Result>
  const Result& get(const Stage<Result>& dependency) {
    return *static_cast<const Result*>(get_result(dependency));
  }
  /// Like get(), for a stage that is run for its side effects.
  void compute(const StageBase& dependency) { get_result(dependency); }
  /// Declares that the caller has finished with a result, which is freed now if nothing else can request it.
  virtual void release(const StageBase& dependency) = 0;
  /// Returns whether another stage or an output of this call can still request `other`.
  [[nodiscard]] virtual bool is_requested_later(const StageBase& other) const = 0;
  /// Returns whether the call has no output left after the one that is being computed or written.
  [[nodiscard]] virtual bool is_last_output() const = 0;
  /// Returns whether results stay cached for the job's later calls.
  [[nodiscard]] virtual bool keeps_results() const = 0;

  [[nodiscard]] virtual const Dem& dem() const = 0;
  /// The grid of terrain_stage. It differs from the DEM's own only if that spans all longitudes.
  [[nodiscard]] const Georeference& georeference() const { return dem().georeference().get_unwrapped_grid(); }
  [[nodiscard]] virtual const Device& device() const = 0;
  /// Null for a job in memory.
  [[nodiscard]] virtual std::shared_ptr<const Tiling> tiling() const = 0;
  /// The progress of the running stage or writer. Call it often in long work, since it also cancels the job.
  [[nodiscard]] virtual Progress progress() = 0;

  /// Returns whether the user set `option`.
  [[nodiscard]] virtual bool has_option(const Option& option) const = 0;
  /// Returns the option's validated values, or its default. Read an option only where it has an effect: the
  /// job reports every option that the user set and nothing read.
  [[nodiscard]] virtual std::vector<std::string> get_strings(const Option& option) const = 0;
  /// Returns a text, a choice or a path, or an empty string if the option has no value.
  [[nodiscard]] std::string get_string(const Option& option) const;
  [[nodiscard]] bool get_flag(const Option& option) const { return get_string(option) == "true"; }
  /// Empty if the option has no value, or if it is a `number_or_file` that names a file.
  [[nodiscard]] std::optional<double> get_optional_number(const Option& option) const;
  [[nodiscard]] double get_number(const Option& option) const { return get_optional_number(option).value(); }
  [[nodiscard]] std::int64_t get_integer(const Option& option) const {
    return static_cast<std::int64_t>(get_number(option));
  }

  /// Sets a value in report.json. Slashes in `path` nest objects, as in "water/rain_m3", and a numeric
  /// component indexes an array, as in "aspects/0/mean_m". NaN becomes null.
  virtual void set_report_value(std::string_view path, const Value& value) = 0;
  virtual void set_report_value(std::string_view path, const std::vector<double>& values) = 0;
  /// Shows the user a one-line message, which report.json also records.
  virtual void log_notice(const Message& message) = 0;

  /// For a stage that writes as it runs: returns the output of a product that is `streamed_by` the stage, or
  /// null if that product was not requested.
  [[nodiscard]] virtual Output* get_streamed_output(std::string_view product) = 0;

 protected:
  virtual const void* get_result(const StageBase& stage) = 0;
};

}  // namespace thalweg
