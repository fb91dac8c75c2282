#include "subcommands.hpp"

#include <gdal_version.h>

#if GDAL_VERSION_NUM >= GDAL_COMPUTE_VERSION(3, 11, 0)

#include <gdalalgorithm.h>

#include <map>

#include "host.hpp"
#include "thalweg/job.hpp"

namespace thalweg::gdal {
namespace {

/// Writes one product, or a map if `product` is null. Values are passed as strings, which the engine
/// validates.
class JobAlgorithm final : public GDALAlgorithm {
 public:
  explicit JobAlgorithm(const Product* product)
      : GDALAlgorithm(
            product != nullptr ? product->name : "map",
            product != nullptr ? product->title + "." : "Several products, with styles and a report.", ""),
        product_(product) {
    if (product != nullptr) m_longDescription = product->help;
    AddProgressArg();
    AddArg("input", 'i', "The DEM", &dem_).SetPositional().SetRequired();
    AddArg("output", 'o', product != nullptr ? "The file to write" : "The directory to write", &output_)
        .SetPositional()
        .SetRequired();
    if (product == nullptr) AddArg("products", 0, "The products to write, or all", &products_);
    for (const Option* option : product != nullptr ? product->options : options()) declare_option(*option);
    if (product == nullptr) return;
    for (const Option* option : job_options()) declare_option(*option);
  }

 private:
  void declare_option(const Option& option) {
    std::string help = option.help;
    if (!option.unit.empty()) help += " Unit: " + option.unit + ".";
    if (!option.fallback.empty()) help += " Default: " + option.fallback + ".";
    auto& argument = option.kind == OptionKind::flag ? AddArg(option.name, 0, help, &flags_[option.name])
                     : is_repeatable(option.kind)    ? AddArg(option.name, 0, help, &lists_[option.name])
                                                     : AddArg(option.name, 0, help, &strings_[option.name]);
    if (is_repeatable(option.kind)) argument.SetPackedValuesAllowed(false);
    if (option.kind == OptionKind::choice) argument.SetChoices(option.choices);
    if (option.required && option.alternative.empty()) argument.SetRequired();
    if (option.advanced) argument.SetCategory(GAAC_ADVANCED);
  }

  Settings create_settings() {
    Settings result;
    for (const auto& [name, value] : flags_) {
      if (GetArg(name)->IsExplicitlySet()) result.set(name, value ? "true" : "false");
    }
    for (const auto& [name, value] : strings_) {
      if (GetArg(name)->IsExplicitlySet()) result.set(name, value);
    }
    for (const auto& [name, values] : lists_) {
      for (const auto& value : values) result.set(name, value);
    }
    return result;
  }

  bool RunImpl(GDALProgressFunc progress, void* progress_data) override {
    const OptionFormatter format_option;  // Empty, as a subcommand has the flags of the thalweg command.
    const auto run_job = [&] {
      Job job(dem_, create_settings());
      const HostWatcher host(
          [&](double fraction) { return progress == nullptr || progress(fraction, "", progress_data) != 0; });
      job.watch(host.create_watcher(format_option));
      if (product_ != nullptr) {
        job.write(product_->name, output_);
      } else {
        job.map(output_, products_);
      }
      host.report_notices();
    };
    return try_call(run_job, format_option);
  }

  const Product* product_;
  std::string dem_;
  std::string output_;
  std::vector<std::string> products_;
  std::map<std::string, bool> flags_;
  std::map<std::string, std::string> strings_;
  std::map<std::string, std::vector<std::string>> lists_;
};

class RootAlgorithm final : public GDALAlgorithm {
 public:
  RootAlgorithm()
      : GDALAlgorithm("thalweg", "Streamlines, channels, basins, water and light from a DEM.", "") {
    RegisterSubAlgorithm({"map", {}, [] { return std::make_unique<JobAlgorithm>(nullptr); }});
    for (const Product& product : products()) {
      RegisterSubAlgorithm(
          {product.name, {}, [&product] { return std::make_unique<JobAlgorithm>(&product); }});
    }
  }

 private:
  bool RunImpl(GDALProgressFunc /*progress*/, void* /*progress_data*/) override {
    CPLError(CE_Failure, CPLE_AppDefined, "Thalweg: name a product, or map");
    return false;
  }
};

}  // namespace

void declare_subcommands() {
  GDALGlobalAlgorithmRegistry::GetSingleton().DeclareAlgorithm(
      {"thalweg"}, [] { return std::make_unique<RootAlgorithm>(); });
}

}  // namespace thalweg::gdal

#else

void thalweg::gdal::declare_subcommands() {}

#endif
