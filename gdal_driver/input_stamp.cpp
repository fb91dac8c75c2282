#include "input_stamp.hpp"

#include "paths.hpp"

namespace thalweg::gdal {
namespace {

constexpr int max_nesting_depth = 16;

std::optional<std::string> get_nested_stamp(const Connection& connection, const Job& job, int depth) {
  if (depth > max_nesting_depth) throw Error(connection.dem + " is made from itself", "give the plain DEM");
  const auto get_product_stamp = [&](const std::string& name,
                                     const std::string& directory) -> std::optional<std::string> {
    Connection inner = Connection::parse(name);
    if (inner.product == nullptr) return {};
    if (!directory.empty()) inner.dem = to_utf8(from_utf8(directory) / from_utf8(inner.dem));
    return get_nested_stamp(inner, Job(inner.dem, inner.create_settings()), depth + 1);
  };
  return thalweg::input_stamp(connection.dem, job.input_files(connection.product->name), get_product_stamp);
}

}  // namespace

std::optional<std::string> get_input_stamp(const Connection& connection, const Job& job) {
  return get_nested_stamp(connection, job, 0);
}

}  // namespace thalweg::gdal
