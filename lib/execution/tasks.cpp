#include "execution/tasks.hpp"

#include <format>
#include <map>

#include "platform/file_lock.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

std::map<std::string, detail::TaskServer>& get_task_servers() {
  static std::map<std::string, detail::TaskServer> servers;
  return servers;
}

std::filesystem::path get_result_path(std::filesystem::path task_file) { return task_file += ".result"; }

}  // namespace

const char* detail::register_task(const char* name, TaskServer server) {
  get_task_servers()[name] = server;
  return name;
}

void detail::run_on_cluster(const GridContext& context, const char* name, std::span<const RowRange> tiles,
                            int halo, const std::function<void(std::size_t, ArchiveWriter&)>& put_arguments,
                            const std::function<void(std::size_t, ArchiveReader&)>& get_result) {
  const Tiling& tiling = *context.tiling();
  Scratch& scratch = *context.device().scratch();
  std::vector<std::filesystem::path> files;
  std::vector<ArchiveWriter> tasks;  // Each keeps the files of its arguments alive.
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    ArchiveWriter& task =
        tasks.emplace_back(files.emplace_back(scratch.get_directory() / scratch.generate_file_name()));
    task.put(std::tuple(get_build_hash(), std::string(name), tiles[i], halo, context));
    put_arguments(i, task);
    task.finish();
  }
  tiling.cluster->run(files, tiling.heartbeat);
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    ArchiveReader result(get_result_path(files[i]));
    get_result(i, result);
    std::filesystem::remove(files[i]);
    std::filesystem::remove(get_result_path(files[i]));
  }
}

void serve_task(const Device& device, const std::filesystem::path& task_file) {
  if (!std::filesystem::exists(task_file)) {
    throw Error(
        std::format("task file {} does not exist on the worker", task_file.string()),
        "set " + Message::option("scratch") + " to a directory mounted at the same path on every worker");
  }
  // A worker that the cluster considers lost may still be running this task, or may have finished it.
  const FileLock lock(task_file, FileLock::blocking);
  if (!std::filesystem::exists(task_file) || std::filesystem::exists(get_result_path(task_file))) return;
  ArchiveReader task(task_file);
  if (task.get<std::string>() != get_build_hash()) {
    throw Error("a worker has another build of Thalweg", "install the same build on every machine");
  }
  const auto scratch = std::make_shared<Scratch>(task_file.parent_path(), 0);
  task.set_device(device.with_scratch(scratch), std::make_shared<Tiling>());
  const auto [name, rows, halo, context] = task.get<std::tuple<std::string, RowRange, int, GridContext>>();
  ArchiveWriter result(get_result_path(task_file));
  get_task_servers().at(name)(context, rows, halo, task, result);
  scratch->check_integrity();
  result.finish();
}

}  // namespace thalweg
