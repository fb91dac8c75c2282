#pragma once

#include <string>
#include <vector>

namespace thalweg {

/// What this build of GDAL can read. A host with a larger GDAL converts any other raster first.
struct RasterReaders {
  std::vector<std::string> drivers;
  std::vector<std::string> tiff_compressions;
  std::vector<std::string> file_systems;  ///< Prefixes, such as /vsizip/.
};

RasterReaders list_raster_readers();

}  // namespace thalweg
