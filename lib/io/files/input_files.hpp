#pragma once

#include <filesystem>
#include <string>
#include <vector>

class GDALDataset;

namespace thalweg {

/// Returns every file that `dataset` reads: its sidecars, its archive, and the sources of VRTs at any depth.
std::vector<std::string> list_input_files(GDALDataset& dataset);

/// Returns the same for the raster, features or table `name`. Throws an Error if `name` does not exist.
std::vector<std::string> list_input_files(const std::string& name);

/// Returns the archive on disk behind a name such as /vsizip/a.zip/dem.tif, an empty path for any other
/// virtual file, and otherwise `name` itself.
std::filesystem::path find_file_on_disk(std::string name);

/// A source that a VRT names.
struct VrtSource {
  std::string name;
  bool is_relative;  ///< Whether its path is relative to the VRT's directory.
};

/// Returns the sources in the raster or vector VRT `path`, or none if `path` is not a VRT.
std::vector<VrtSource> read_vrt_sources(const std::string& path);

}  // namespace thalweg
