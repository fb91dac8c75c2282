#include "credentials.hpp"

#include <map>
#include <mutex>

#include "thalweg/redaction.hpp"

namespace thalweg::gdal {
namespace {

constexpr const char* index_option = "credentials";

struct NameTable {
  std::mutex mutex;
  std::map<std::string, std::string> public_names;  ///< By full name.
  std::map<std::string, Connection> connections;    ///< By public name.
};

NameTable& get_name_table() {
  static NameTable table;
  return table;
}

}  // namespace

std::string format_public_name(const Connection& connection) {
  Connection redacted = connection;
  redacted.dem = redact_secrets(redacted.dem);
  for (auto& [key, value] : redacted.options) value = redact_secrets(value);
  const std::string full_name = connection.format_name();
  if (connection.product == nullptr || redacted.format_name() == full_name) return redacted.format_name();

  NameTable& table = get_name_table();
  const std::scoped_lock lock(table.mutex);
  // The index separates URLs that differ only in their query.
  redacted.options.emplace_back(index_option, std::to_string(table.public_names.size()));
  const std::string& public_name =
      table.public_names.try_emplace(full_name, redacted.format_name()).first->second;
  table.connections.try_emplace(public_name, connection);
  return public_name;
}

Connection restore_credentials(Connection connection) {
  if (connection.options.empty() || connection.options.back().first != index_option) return connection;
  NameTable& table = get_name_table();
  const std::scoped_lock lock(table.mutex);
  if (const auto entry = table.connections.find(connection.format_name()); entry != table.connections.end())
    return entry->second;
  connection.options.pop_back();
  return connection;
}

}  // namespace thalweg::gdal
