#include "credentials.hpp"

#include <cpl_conv.h>
#include <cpl_error.h>
#include <cpl_vsi.h>

#include <algorithm>
#include <string_view>

#include "thalweg/error.hpp"

namespace thalweg::cli {
namespace {

std::string expand_environment_reference(const std::string& argument) {
  if (!argument.starts_with("env:THALWEG_")) return argument;
  const std::string variable = argument.substr(argument.find(':') + 1);
  const char* value = CPLGetConfigOption(variable.c_str(), nullptr);
  if (value == nullptr)
    throw Error("environment variable " + variable + " is not set", "set it to the input's name");
  return value;
}

/// Returns the innermost virtual file system in `name` with its bucket or host, such as /vsis3/bucket/.
std::string get_bucket_prefix(const std::string& name) {
  for (const std::string_view file_system :
       {"/vsis3", "/vsigs", "/vsiaz", "/vsiadls", "/vsioss", "/vsiswift", "/vsiwebhdfs", "/vsicurl"}) {
    const std::size_t start = name.find(file_system);
    if (start == std::string::npos) continue;
    std::size_t end = name.find('/', name.find('/', start + 1) + 1);
    if (end != std::string::npos && name.substr(end - 1, 3) == "://") end = name.find('/', end + 2);
    if (end != std::string::npos && end > start) return name.substr(start, end + 1 - start);
  }
  throw Error("|credential: applies only to a file in cloud storage", "remove it from " + name);
}

}  // namespace

std::string resolve_credentials(const std::string& argument) {
  constexpr std::string_view marker = "|credential:";
  std::string name = expand_environment_reference(argument);
  for (std::size_t start = name.find(marker); start != std::string::npos; start = name.find(marker, start)) {
    const std::size_t end = std::min(name.find('|', start + 1), name.size());
    const std::string item = name.substr(start + marker.size(), end - start - marker.size());
    name.erase(start, end - start);
    const std::size_t equals = item.find('=');
    if (equals == std::string::npos) throw Error("a |credential: item has no value", "write KEY=VALUE");
    // Scoped to the bucket, so that it is never sent to another input's server.
    VSISetPathSpecificOption(get_bucket_prefix(name).c_str(), item.substr(0, equals).c_str(),
                             item.substr(equals + 1).c_str());
  }
  return name;
}

void redact_gdal_messages() {
  CPLSetErrorHandler([](CPLErr level, CPLErrorNum number, const char* message) {
    CPLDefaultErrorHandler(level, number, redact_secrets(message).c_str());
  });
}

}  // namespace thalweg::cli
