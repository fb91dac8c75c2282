#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace thalweg {

class Mapping;
class Scratch;

/// A file in a scratch directory that holds one array. If it is owned, it is deleted with this object.
class ScratchFile {
 public:
  ScratchFile(std::shared_ptr<Scratch> scratch, std::string name, std::size_t size_bytes);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  [[nodiscard]] Scratch& get_scratch() const { return *scratch_; }
  [[nodiscard]] const std::string& get_name() const { return name_; }
  [[nodiscard]] std::filesystem::path get_path() const;
  [[nodiscard]] std::size_t get_size_bytes() const { return bytes_; }
  void take_ownership() { is_owned_ = true; }
  void release_ownership() { is_owned_ = false; }
  /// Waits until the file is on the disk. It is then never reused for another array, because a checkpoint
  /// that refers to it may survive a power failure.
  void make_durable();

 private:
  friend class Scratch;
  std::shared_ptr<Scratch> scratch_;
  std::string name_;
  std::size_t bytes_;
  bool is_owned_ = false;
  bool is_reusable_ = false;
};

/// A directory for the arrays that do not fit in memory. It limits how many of their pages are resident.
class Scratch : public std::enable_shared_from_this<Scratch> {
 public:
  /// `memory_budget_bytes` limits the mapped pages that the host's code keeps resident at once.
  Scratch(std::filesystem::path directory, std::size_t memory_budget_bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& get_directory() const { return directory_; }
  /// Returns `memory_budget_bytes`.
  [[nodiscard]] std::size_t get_memory_budget_bytes() const { return memory_budget_bytes_; }
  /// Returns a name that no file in the directory has had.
  [[nodiscard]] std::string generate_file_name();

  /// Creates an owned file. Its disk blocks are allocated now, so that a full disk is an Error here instead
  /// of a fault at a later write. The contents are undefined unless `is_zeroed` is set.
  [[nodiscard]] std::shared_ptr<ScratchFile> create_file(std::size_t bytes, bool is_zeroed = false);
  /// Opens an existing file without taking ownership. Throws an Error if it does not exist.
  [[nodiscard]] std::shared_ptr<ScratchFile> open_file(const std::string& name);

  /// Throws an Error if a file in use has been truncated or deleted, or has failed to supply a mapped page.
  /// Reads of such a file return zeros, so call this before a result is saved or published.
  void check_integrity();

  /// Removes every touched page from the resident set. The next access faults it in again.
  void drop_pages();
  /// Starts to delete the files that are waiting for reuse.
  void remove_reusable_files();
  /// Returns the maximum total size of the files in use so far.
  [[nodiscard]] std::uintmax_t get_peak_bytes() const { return peak_bytes_; }

 private:
  friend class Mapping;
  friend class ScratchFile;

  /// A file that is no longer in use. Its pages are in the page cache, and cost less to overwrite than new
  /// ones.
  struct ReusableFile {
    std::string name;
    std::size_t bytes;
  };

  /// Returns the name for a new file, which may be that of a reusable one. Deletes the reusable files that
  /// would raise the disk usage above `peak_bytes_`.
  [[nodiscard]] std::string acquire_file_name(std::size_t bytes, bool is_zeroed);
  /// Creates or resizes the file, and allocates its blocks.
  [[nodiscard]] std::error_code allocate_file(const std::string& name, std::size_t bytes);
  void remove_file_async(const std::string& name);
  [[noreturn]] void throw_file_error(std::string_view action, std::error_code error_code) const;
  [[noreturn]] void throw_damage_error() const;

  std::filesystem::path directory_;
  std::size_t memory_budget_bytes_;
  std::atomic<bool> is_damaged_ = false;  ///< A signal handler may set it. It is never cleared.
  std::recursive_mutex mutex_;            ///< Guards all that follows.
  std::uint64_t next_file_number_;
  std::map<std::string, std::weak_ptr<ScratchFile>> files_;
  std::vector<ReusableFile> reusable_files_;
  std::vector<std::future<void>> removals_;  ///< Asynchronous, because freeing a large file's pages is slow.
  std::set<Mapping*> touched_mappings_;
  std::size_t touched_page_count_ = 0;
  std::uintmax_t file_bytes_ = 0;
  std::uintmax_t peak_bytes_ = 0;
};

/// Waits until a file or a directory is on the disk. Throws an Error on failure.
void make_durable(const std::filesystem::path& path);

}  // namespace thalweg
