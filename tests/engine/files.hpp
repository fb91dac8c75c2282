#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <string>

#include "thalweg/error.hpp"

namespace thalweg::testing {

/// A temporary directory, which is deleted with this object.
class TemporaryDirectory {
 public:
  TemporaryDirectory() { std::filesystem::create_directory(path_); }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { std::filesystem::remove_all(path_); }

  /// Returns the path of the entry `name`, or of the directory itself if `name` is empty.
  [[nodiscard]] std::string get_path(const std::string& name) const { return (path_ / name).string(); }
  /// Writes `contents` to the file `name`, and returns its path.
  [[nodiscard]] std::string write_file(const std::string& name, const std::string& contents) const {
    std::ofstream(get_path(name), std::ios::binary) << contents;
    return get_path(name);
  }
  /// Writes a DEM of three columns and two rows of 10 m cells, and returns its path.
  [[nodiscard]] std::string write_dem() const {
    return write_file("dem.asc",
                      "ncols 3\nnrows 2\nxllcorner 1000\nyllcorner 2000\ncellsize 10\n6 5 4\n3 2 1\n");
  }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("thalweg-test-" + std::to_string(std::random_device()()));
};

/// Expects `action` to throw an Error whose message contains `expected_text`.
inline void expect_error(const std::function<void()>& action, const std::string& expected_text) {
  try {
    action();
    ADD_FAILURE() << "expected an Error that contains: " << expected_text;
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find(expected_text), std::string::npos) << error.what();
  }
}

}  // namespace thalweg::testing
