#include "execution/archive.hpp"

#include <sstream>

#include "platform/module_path.hpp"
#include "thalweg/error.hpp"

namespace thalweg {

#ifdef THALWEG_HAS_OBJECT_HASH

extern const char* const object_hash;  // See packaging/StaticLibrary.cmake.

const std::string& get_build_hash() {
  static const std::string stamp = object_hash;
  return stamp;
}

#else

namespace {

const std::filesystem::path library_file = find_module_path(&library_file);

}  // namespace

const std::string& get_build_hash() {
  static const std::string stamp = [] {
    std::ostringstream bytes;
    bytes << std::ifstream(library_file, std::ios::binary).rdbuf();
    return std::to_string(std::hash<std::string_view>{}(bytes.view()));
  }();
  return stamp;
}

#endif

ArchiveWriter::ArchiveWriter(std::filesystem::path path)
    : path_(std::move(path)),
      partial_path_(std::filesystem::path(path_) += ".partial"),
      stream_(partial_path_, std::ios::binary) {}

void ArchiveWriter::finish(bool is_durable) {
  stream_.close();
  if (!stream_) {
    throw Error("cannot write in " + path_.parent_path().string(),
                "free some disk space, or set " + Message::option("scratch") + " to another directory");
  }
  if (is_durable) {
    for (const auto& file : files_) file->make_durable();
    make_durable(partial_path_);
  }
  std::filesystem::rename(partial_path_, path_);
  if (is_durable) make_durable(path_.parent_path());
}

void ArchiveWriter::put_bytes(const void* bytes, std::size_t count) {
  stream_.write(static_cast<const char*>(bytes), static_cast<std::streamsize>(count));
}

void ArchiveWriter::put_buffer(const RawBuffer& memory) {
  put(memory.bytes());
  if (memory.bytes() == 0) return;
  if (!memory.file()) throw std::logic_error("only file-backed buffers can be serialized");
  put(memory.file()->get_name());
  put(memory.file()->get_size_bytes());
  files_.push_back(memory.file());
}

ArchiveReader::ArchiveReader(const std::filesystem::path& path)
    : path_(path), stream_(path, std::ios::binary) {}

void ArchiveReader::check_valid(bool is_valid) const {
  if (!is_valid)
    throw Error(path_.string() + " is missing or damaged", "delete its directory and run the job again");
}

void ArchiveReader::get_bytes(void* bytes, std::size_t count) {
  check_valid(stream_.read(static_cast<char*>(bytes), static_cast<std::streamsize>(count)).good());
}

std::size_t ArchiveReader::get_count() {
  const auto count = get<std::size_t>();
  check_valid(count <= std::filesystem::file_size(path_));
  return count;
}

RawBuffer ArchiveReader::get_buffer() {
  const auto bytes = get<std::size_t>();
  if (bytes == 0) return {};
  const auto name = get<std::string>();
  check_valid(name.find_first_not_of("0123456789") == std::string::npos);
  files_.push_back(device_.value().scratch()->open_file(name));
  check_valid(files_.back()->get_size_bytes() == get<std::size_t>() &&
              files_.back()->get_size_bytes() >= bytes);
  return {files_.back(), bytes};
}

}  // namespace thalweg
