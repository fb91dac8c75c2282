// The module pythalweg._engine: the library's public API with NumPy arrays. The package's Python code
// converts users' inputs and results.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <chrono>
#include <format>

#include "thalweg/job.hpp"

namespace thalweg::python {
namespace {

namespace nb = nanobind;
using namespace std::chrono_literals;

using CellArray = nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>;

/// In the order of DataType.
const std::array numpy_types{nb::dtype<std::int8_t>(),  nb::dtype<std::uint8_t>(),
                             nb::dtype<std::int16_t>(), nb::dtype<std::uint16_t>(),
                             nb::dtype<std::int32_t>(), nb::dtype<std::uint32_t>(),
                             nb::dtype<std::int64_t>(), nb::dtype<std::uint64_t>(),
                             nb::dtype<float>(),        nb::dtype<double>()};

std::string format_keyword(std::string_view name, std::string_view value) {
  std::string keyword(name);
  std::ranges::replace(keyword, '-', '_');
  if (value.empty()) return keyword;
  const bool is_number = value.find_first_not_of("0123456789.-") == std::string_view::npos;
  return is_number ? std::format("{}={}", keyword, value) : std::format("{}=\"{}\"", keyword, value);
}

/// A file's name or text may hold bytes that are not UTF-8.
nb::object decode_text(std::string_view text) {
  return nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace");
}

void translate_error(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    const bool cause_names_option = std::ranges::any_of(
        error.cause().parts(), [](const Message::Part& part) { return !part.option.empty(); });
    const char* type_name = dynamic_cast<const DeviceError*>(&error) != nullptr ? "DeviceError"
                            : cause_names_option                                ? "OptionError"
                                                                                : "Error";
    const nb::object type = nb::module_::import_("pythalweg.errors").attr(type_name);
    PyErr_SetObject(type.ptr(), type(decode_text(error.cause().format(format_keyword)),
                                     decode_text(error.remedy().format(format_keyword)),
                                     format_keyword(error.option(), {}))
                                    .ptr());
  }
}

InputArray create_input_array(const CellArray& cells, std::optional<double> nodata,
                              std::optional<std::array<double, 2>> cell_size,
                              std::optional<GeoTransform> geotransform, std::string crs, std::string unit) {
  const auto* const type = std::ranges::find(numpy_types, cells.dtype());
  if (type == numpy_types.end()) throw nb::type_error("the array's dtype is not supported");
  const auto item_size = static_cast<std::int64_t>(cells.itemsize());
  return {.cells = {.data = cells.data(),
                    .type = static_cast<DataType>(type - numpy_types.begin()),
                    .row_count = static_cast<std::int64_t>(cells.shape(0)),
                    .column_count = static_cast<std::int64_t>(cells.shape(1)),
                    .strides = {{cells.stride(0) * item_size, cells.stride(1) * item_size}},
                    .nodata = nodata,
                    .owner = std::make_shared<CellArray>(cells)},
          .cell_size = cell_size,
          .geotransform = geotransform,
          .crs = std::move(crs),
          .unit = std::move(unit)};
}

/// Shares the band's cells with the result.
nb::object get_band_array(const RasterArray& raster, std::size_t band_index) {
  const auto& cells = raster.band_cells.at(band_index);
  const nb::capsule owner(new std::shared_ptr(cells), [](void* pointer) noexcept {
    delete static_cast<std::shared_ptr<void>*>(pointer);
  });
  const std::array shape{static_cast<std::size_t>(raster.row_count),
                         static_cast<std::size_t>(raster.column_count)};
  return nb::ndarray<nb::numpy>(cells.get(), shape.size(), shape.data(), owner, nullptr,
                                numpy_types.at(static_cast<std::size_t>(raster.type)))
      .cast();
}

/// Runs `work` without the GIL. About ten times a second it handles signals and calls `progress(fraction,
/// stage)`; an exception from either cancels the job and is raised. Notices are appended to `notices`.
template <class Work>
auto run_watched(Job& job, const nb::callable& progress, nb::list& notices, const Work& work) {
  std::exception_ptr interruption;
  auto next_poll_time = std::chrono::steady_clock::now();
  const auto poll = [&](double fraction, std::string_view stage) {
    if (interruption) return false;
    if (std::chrono::steady_clock::now() < next_poll_time) return true;
    const nb::gil_scoped_acquire gil;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      progress(fraction, stage);
    } catch (const nb::python_error&) {
      interruption = std::current_exception();
    }
    next_poll_time = std::chrono::steady_clock::now() + 100ms;
    return !interruption;
  };
  const auto record_notice = [&](std::string_view message) {
    const nb::gil_scoped_acquire gil;
    notices.append(decode_text(message));
  };
  job.watch({.progress = poll, .notice = record_notice, .format_option = format_keyword});
  const std::unique_ptr<Job, void (*)(Job*)> unwatch_on_return(&job,
                                                               [](Job* watched) { watched->watch({}); });
  try {
    const nb::gil_scoped_release no_gil;
    return work();
  } catch (const Cancelled&) {
    std::rethrow_exception(interruption);
  }
}

/// Binds a method of Job that computes, with `progress` and `notices` as its first arguments.
template <class Result, class... Arguments>
auto make_watched(Result (Job::*method)(Arguments...)) {
  return [method](Job& job, const nb::callable& progress, nb::list notices, Arguments... arguments) {
    return run_watched(job, progress, notices, [&] { return (job.*method)(arguments...); });
  };
}

void define_catalogue(nb::module_& module) {
  module.def("is_vector_product",
             [](std::string_view name) { return product(name).storage == Storage::vector; });
  module.def("takes_points", [](std::string_view keyword) {
    return std::ranges::any_of(options(), [&](const Option* option) {
      return option->kind == OptionKind::points && format_keyword(option->name, {}) == keyword;
    });
  });
}

void define_results(nb::module_& module) {
  nb::class_<Band>(module, "Band")
      .def_ro("name", &Band::name)
      .def_ro("unit", &Band::unit)
      .def_ro("metadata", &Band::metadata);
  nb::class_<RasterArray>(module, "RasterArray")
      .def_ro("nodata", &RasterArray::nodata)
      .def_ro("geotransform", &RasterArray::geotransform)
      .def_ro("crs", &RasterArray::crs)
      .def_ro("bands", &RasterArray::bands)
      .def("get_cells", get_band_array);
  nb::class_<FeatureTable::Column>(module, "Column")
      .def_ro("name", &FeatureTable::Column::name)
      .def_prop_ro("type_name",
                   [](const FeatureTable::Column& column) {
                     return std::array{"integer", "real", "text"}.at(static_cast<std::size_t>(column.type));
                   })
      .def_ro("values", &FeatureTable::Column::values);
  nb::class_<FeatureTable>(module, "FeatureTable")
      .def_ro("name", &FeatureTable::name)
      .def_ro("crs", &FeatureTable::crs)
      .def_ro("columns", &FeatureTable::columns)
      .def_prop_ro("geometries", [](const FeatureTable& table) {
        nb::list geometries;
        for (const auto& wkb : table.geometries)
          geometries.append(wkb.empty() ? nb::none() : nb::object(nb::bytes(wkb.data(), wkb.size())));
        return geometries;
      });
}

void define_job(nb::module_& module) {
  module.def("create_input_array", create_input_array, nb::arg("cells"), nb::arg("nodata").none(),
             nb::arg("cell_size").none(), nb::arg("geotransform").none(), nb::arg("crs"), nb::arg("unit"));
  const nb::class_<InputArray> input_array(module, "InputArray");
  nb::class_<Settings>(module, "Settings")
      .def(nb::init())
      .def(nb::init<const Settings&>())
      .def("set", [](Settings& settings, std::string_view name,
                     std::string_view value) { settings.set(name, value); })
      .def("set_array", [](Settings& settings, std::string_view name, const InputArray& array) {
        settings.set_array(name, array);
      });
  nb::class_<Job>(module, "Job")
      .def(nb::init<const std::string&, const Settings&>(), nb::call_guard<nb::gil_scoped_release>())
      .def(nb::init<const InputArray&, const Settings&>(), nb::call_guard<nb::gil_scoped_release>())
      .def("set_settings", &Job::set_settings)
      .def("keep_stages", &Job::keep_stages)
      .def("report", &Job::report)
      .def("compute_array", make_watched(&Job::compute_array))
      .def("compute_features", make_watched(&Job::compute_features))
      .def("write", make_watched(&Job::write))
      .def("map", make_watched(&Job::map));
}

}  // namespace
}  // namespace thalweg::python

NB_MODULE(_engine, module) {
  // A Job in a global variable may outlive the module at exit.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(thalweg::python::translate_error);
  module.attr("version") = thalweg::version();
  thalweg::python::define_catalogue(module);
  thalweg::python::define_results(module);
  thalweg::python::define_job(module);
}
