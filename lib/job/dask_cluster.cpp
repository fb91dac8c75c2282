#include "job/dask_cluster.hpp"

#include <cpl_conv.h>

#include <array>
#include <format>

#include "io/common/gdal_support.hpp"
#include "job/dask_driver.hpp"
#include "platform/module_path.hpp"
#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

const std::filesystem::path engine_library_path = find_module_path(&engine_library_path);

/// REPLY_MARKER in dask_driver.py.
constexpr std::string_view reply_marker = "thalweg-dask-reply:";

/// Returns the command that was installed with this library. Workers prefer it to the one on their PATH.
std::string find_installed_command() {
  const auto directory = engine_library_path.parent_path();
  for (const auto& prefix : {directory.parent_path(), directory.parent_path().parent_path()}) {
    if (std::filesystem::exists(prefix / "bin" / "thalweg")) return to_utf8(prefix / "bin" / "thalweg");
  }
  return "thalweg";
}

/// Closes the driver's input, which makes it cancel its tasks and exit, and waits for it.
void stop_driver(CPLSpawnedProcess* driver) {
  if (driver == nullptr) return;
  CPLSpawnAsyncCloseOutputFileHandle(driver);
  CPLSpawnAsyncCloseInputFileHandle(driver);
  CPLSpawnAsyncFinish(driver, TRUE, FALSE);
}

}  // namespace

DaskCluster::DaskCluster(const std::string& address, const std::filesystem::path& scratch_directory,
                         const std::string& device_choice)
    : python_command_(CPLGetConfigOption("THALWEG_PYTHON", "python3")) {
  // With -c, Python would import modules from the user's current directory.
  const char* bootstrap = "import sys; sys.path = [p for p in sys.path if p]; exec(sys.argv.pop(1))";
  const std::string directory = to_utf8(scratch_directory);
  const std::string command = find_installed_command();
  const std::array<const char*, 9> arguments{python_command_.c_str(),
                                             "-c",
                                             bootstrap,
                                             dask_driver,
                                             address.c_str(),
                                             directory.c_str(),
                                             device_choice.c_str(),
                                             command.c_str(),
                                             nullptr};
  const GdalErrors suppressed_errors;
  driver_.reset(CPLSpawnAsync(nullptr, arguments.data(), TRUE, TRUE, FALSE, nullptr), stop_driver);
  const std::string reply = read_reply();
  worker_count_ = static_cast<int>(parse_number(reply.substr(reply.rfind(' ') + 1)).value_or(0));
}

std::string DaskCluster::read_line() const {
  std::string line;
  for (char character = 0; character != '\n'; line += character) {
    if (!driver_ || CPLPipeRead(CPLSpawnAsyncGetInputFileHandle(driver_.get()), &character, 1) == 0) {
      throw Error(Message::option("scheduler") +
                      std::format(" runs {}, which is missing or has exited", python_command_),
                  "set THALWEG_PYTHON to a Python that has Dask");
    }
  }
  return line;
}

std::string DaskCluster::read_reply() const {
  std::string line;
  while (!line.contains(reply_marker)) line = read_line();
  std::string reply = trim(line.substr(line.find(reply_marker) + reply_marker.size()));
  if (!reply.starts_with("error\t")) return reply;
  const std::string fields = reply.substr(reply.find('\t') + 1);
  const std::size_t separator = std::min(fields.find('\t'), fields.size());
  throw Error(fields.substr(0, separator), trim(fields.substr(separator)));
}

void DaskCluster::run(const std::vector<std::filesystem::path>& task_paths,
                      const std::function<void()>& heartbeat) {
  std::string request;
  for (const auto& path : task_paths) request += to_utf8(path.filename()) + " ";
  request += "\n";
  heartbeat();
  CPLPipeWrite(CPLSpawnAsyncGetOutputFileHandle(driver_.get()), request.data(),
               static_cast<int>(request.size()));
  // The last heartbeat checks the scratch files before the caller uses the results.
  for (std::string reply; reply != "done"; heartbeat()) reply = read_reply();
}

}  // namespace thalweg
