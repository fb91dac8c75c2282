#include "query_server.hpp"

#include <cpl_string.h>
#include <cpl_vsi.h>

#include <algorithm>
#include <array>
#include <format>
#include <functional>
#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "credentials.hpp"
#include "progress_display.hpp"
#include "signals.hpp"
#include "thalweg/job.hpp"

namespace thalweg::cli {
namespace {

using Json = nlohmann::json;

struct Query {
  std::string dem;
  std::string product;
  Settings settings;
  std::optional<std::array<double, 2>> point;
};

Query parse_query(const std::string& line) {
  try {
    const Json request = Json::parse(line);
    Query query{.dem = resolve_credentials(request.at("dem")), .product = request.at("product")};
    for (const auto& [name, value] : request.value("options", Json::object_t())) {
      for (const Json& item : value.is_array() ? value : Json::array({value}))
        query.settings.set(name, item.is_string() ? resolve_credentials(item) : item.dump());
    }
    if (request.contains("point")) query.point = request.at("point").get<std::array<double, 2>>();
    return query;
  } catch (const Json::exception&) {
    // The parser's message quotes the request, which may hold credentials.
    throw Error(
        "the request is not a JSON object with the strings \"dem\" and \"product\"",
        R"(send one on each line, with an optional object "options" and an optional "point": [x, y])");
  }
}

/// A table of one point, in GDAL's in-memory file system.
class PointFile {
 public:
  /// `serial_number` makes the name unique, since a job frees all its stages when an input file changes.
  PointFile(std::array<double, 2> point, std::size_t serial_number)
      : path_(std::format("/vsimem/point_{}.csv", serial_number)) {
    const std::string text = std::format("wkt\nPOINT ({} {})\n", point[0], point[1]);
    VSIFCloseL(VSIFileFromMemBuffer(path_.c_str(), reinterpret_cast<GByte*>(CPLStrdup(text.c_str())),
                                    text.size(), TRUE));
  }
  PointFile(const PointFile&) = delete;
  PointFile& operator=(const PointFile&) = delete;
  ~PointFile() { VSIUnlink(path_.c_str()); }

  [[nodiscard]] const std::string& get_path() const { return path_; }

 private:
  std::string path_;
};

Json serialize_value(const FeatureTable::FieldValue& value) {
  return std::visit(
      []<class T>(const T& item) -> Json {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return nullptr;
        } else {
          return item;
        }
      },
      value);
}

Json serialize_layer(const FeatureTable& table) {
  constexpr std::array type_names{"integer", "real", "text"};
  Json layer{
      {"name", table.name}, {"crs", table.crs}, {"fields", Json::array()}, {"features", Json::array()}};
  for (const auto& column : table.columns)
    layer["fields"].push_back(
        {{"name", column.name}, {"type", type_names.at(std::to_underlying(column.type))}});
  for (std::size_t i = 0; const auto& wkb : table.geometries) {
    const std::unique_ptr<char, decltype(&VSIFree)> hex(
        CPLBinaryToHex(static_cast<int>(wkb.size()), wkb.data()), VSIFree);
    Json values = Json::array();
    for (const auto& column : table.columns) values.push_back(serialize_value(column.values[i]));
    layer["features"].push_back({{"geometry", hex.get()}, {"values", std::move(values)}});
    ++i;
  }
  return layer;
}

/// Keeps one job, with its stages, for as long as the queries name the same unchanged DEM.
class QueryServer {
 public:
  Json answer_query(Query query) {
    const Product& requested = product(query.product);
    std::unique_ptr<PointFile> point_file;
    if (query.point) {
      point_file = std::make_unique<PointFile>(*query.point, ++point_count_);
      query.settings.set("points", point_file->get_path());
    }
    query.settings.check_values(requested);
    prepare_job(query);
    point_file_ = std::move(point_file);

    Json layers = Json::array();
    for (const FeatureTable& table : job_->compute_features(requested.name))
      layers.push_back(serialize_layer(table));
    return {{"layers", std::move(layers)}};
  }

 private:
  /// Returns false if the job must be replaced.
  bool update_job(const Query& query) {
    if (!job_ || query.dem != dem_ || job_->has_input_changed()) return false;
    try {
      job_->set_settings(query.settings);
      return true;
    } catch (const Error&) {
      return false;  // An option that says how to read the DEM has changed.
    }
  }

  void prepare_job(const Query& query) {
    if (update_job(query)) return;
    job_.reset();
    job_.emplace(query.dem, query.settings);
    dem_ = query.dem;
    job_->keep_stages(true);
    job_->watch({.progress =
                     [this](double fraction, std::string_view stage) {
                       display_.show_progress(fraction, stage);
                       // Standard output fails once the client has exited.
                       return !poll_interruption() && std::cout.good();
                     },
                 .notice = std::bind_front(&ProgressDisplay::show_notice, &display_),
                 .format_option = std::bind_front(&ProgressDisplay::record_option, &display_)});
  }

  ProgressDisplay display_{ProgressMode::json};
  std::unique_ptr<PointFile> point_file_;  ///< Exists for as long as the job's settings name it.
  std::size_t point_count_ = 0;
  std::string dem_;
  std::optional<Job> job_;
};

}  // namespace

void serve_queries(std::istream& requests) {
  QueryServer server;
  for (std::string line; std::cout && std::getline(requests, line);) {
    install_signal_handlers();
    try {
      print_event(server.answer_query(parse_query(line)));
    } catch (const Error& error) {
      print_error_event(error);
    }
    if (poll_interruption()) throw Cancelled();
    restore_signal_handlers();
  }
}

}  // namespace thalweg::cli
