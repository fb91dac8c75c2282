#include "storage/scratch.hpp"

#include <algorithm>
#include <chrono>
#include <format>
#include <utility>

#include "platform/file_handle.hpp"
#include "storage/mapping.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

/// Tests the first page, which is the oldest. Overwriting a file that is not cached would read it from disk.
bool is_in_page_cache(const std::filesystem::path& path) {
  try {
    return FileHandle(path, FileHandle::Mode::read_only).is_first_page_cached();
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace

ScratchFile::ScratchFile(std::shared_ptr<Scratch> scratch, std::string name, std::size_t size_bytes)
    : scratch_(std::move(scratch)), name_(std::move(name)), bytes_(size_bytes) {
  const std::scoped_lock lock(scratch_->mutex_);
  scratch_->peak_bytes_ = std::max(scratch_->peak_bytes_, scratch_->file_bytes_ += bytes_);
}

ScratchFile::~ScratchFile() {
  const std::scoped_lock lock(scratch_->mutex_);
  if (is_owned_ && is_reusable_ && is_in_page_cache(get_path())) {
    scratch_->reusable_files_.push_back({name_, bytes_});
  } else if (is_owned_) {
    scratch_->remove_file_async(name_);
  }
  scratch_->file_bytes_ -= bytes_;
  scratch_->files_.erase(name_);
}

std::filesystem::path ScratchFile::get_path() const { return scratch_->get_directory() / name_; }

void ScratchFile::make_durable() {
  is_reusable_ = false;
  thalweg::make_durable(get_path());
}

Scratch::Scratch(std::filesystem::path directory, std::size_t memory_budget_bytes)
    : directory_(std::move(directory)),
      memory_budget_bytes_(memory_budget_bytes),
      next_file_number_(std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1)) {}

Scratch::~Scratch() { remove_reusable_files(); }

void Scratch::throw_file_error(std::string_view action, std::error_code error_code) const {
  throw Error(std::format("cannot {} in {}: {}", action, directory_.string(), error_code.message()),
              "free disk space, or set " + Message::option("scratch") + " to another directory");
}

void Scratch::throw_damage_error() const {
  throw Error(std::format("a scratch file in {} was truncated, deleted or unreadable while the job ran",
                          directory_.string()),
              "run the job again, or set " + Message::option("scratch") +
                  " to a directory that no other program cleans");
}

void Scratch::check_integrity() {
  const std::scoped_lock lock(mutex_);
  // The loop uses a copy, because releasing the last reference to a file erases its entry.
  for (const auto& [name, reference] : auto(files_)) {
    const auto file = reference.lock();
    std::error_code error_code;
    if (file && std::filesystem::file_size(file->get_path(), error_code) != file->get_size_bytes())
      is_damaged_ = true;
  }
  if (is_damaged_) throw_damage_error();
}

void Scratch::remove_file_async(const std::string& name) {
  std::erase_if(removals_, [](const auto& removal) {
    return removal.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  removals_.push_back(std::async(std::launch::async, [path = directory_ / name] {
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  }));
}

void Scratch::remove_reusable_files() {
  const std::scoped_lock lock(mutex_);
  for (const ReusableFile& file : std::exchange(reusable_files_, {})) remove_file_async(file.name);
}

std::string Scratch::acquire_file_name(std::size_t bytes, bool is_zeroed) {
  const auto get_size_difference = [&](const ReusableFile& file) {
    return std::max(file.bytes, bytes) - std::min(file.bytes, bytes);
  };
  std::string name = generate_file_name();
  const auto closest = std::ranges::min_element(reusable_files_, {}, get_size_difference);
  if (!is_zeroed && closest != reusable_files_.end() && get_size_difference(*closest) < bytes &&
      is_in_page_cache(directory_ / closest->name)) {
    name = closest->name;
    reusable_files_.erase(closest);
  }
  auto total_bytes = file_bytes_ + bytes;
  std::erase_if(reusable_files_, [&](const ReusableFile& file) {
    const bool exceeds_peak = total_bytes + file.bytes > peak_bytes_;
    if (exceeds_peak) {
      remove_file_async(file.name);
    } else {
      total_bytes += file.bytes;
    }
    return exceeds_peak;
  });
  return name;
}

std::string Scratch::generate_file_name() {
  const std::scoped_lock lock(mutex_);
  return std::to_string(next_file_number_++);
}

std::error_code Scratch::allocate_file(const std::string& name, std::size_t bytes) {
  try {
    const FileHandle handle(directory_ / name, FileHandle::Mode::create);
    if (const auto error_code = handle.resize(bytes)) return error_code;
    if (!handle.allocate_blocks(bytes)) return {};
    remove_reusable_files();
    removals_.clear();  // Waits for the removals, which may free enough disk space.
    return handle.allocate_blocks(bytes);
  } catch (const std::system_error& error) {
    throw_file_error("create a scratch file", error.code());
  }
}

std::shared_ptr<ScratchFile> Scratch::create_file(std::size_t bytes, bool is_zeroed) {
  const std::scoped_lock lock(mutex_);
  const std::string name = acquire_file_name(bytes, is_zeroed);
  const std::error_code error_code = allocate_file(name, bytes);
  auto file = open_file(name);
  file->take_ownership();
  if (error_code) throw_file_error(std::format("write {} MB", (bytes >> 20) + 1), error_code);
  if (file->get_size_bytes() != bytes) throw_damage_error();
  file->is_reusable_ = true;
  return file;
}

std::shared_ptr<ScratchFile> Scratch::open_file(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (auto file = files_[name].lock()) return file;
  std::error_code error_code;
  const auto bytes = std::filesystem::file_size(directory_ / name, error_code);
  if (error_code == std::errc::no_such_file_or_directory) throw_damage_error();
  if (error_code) throw_file_error("read a scratch file", error_code);
  auto file = std::make_shared<ScratchFile>(shared_from_this(), name, bytes);
  files_[name] = file;
  return file;
}

void Scratch::drop_pages() {
  const std::scoped_lock lock(mutex_);
  for (Mapping* mapping : std::exchange(touched_mappings_, {})) mapping->drop_pages();
  touched_page_count_ = 0;
}

void make_durable(const std::filesystem::path& path) {
  try {
    if (const auto error_code = FileHandle(path, FileHandle::Mode::read_only).sync_to_disk())
      throw std::system_error(error_code);
  } catch (const std::system_error& error) {
    throw Error(std::format("cannot write {}: {}", path.string(), error.code().message()));
  }
}

}  // namespace thalweg
