#pragma once

#include <ogr_spatialref.h>

#include <optional>
#include <string>

namespace thalweg {

/// Returns the CRS in the `.prj` or `.PRJ` file beside `path`, in traditional GIS axis order, or nothing if
/// there is no such file. Accepts WKT1, ESRI WKT, WKT2, ArcInfo's keyword format, PROJ strings and codes
/// such as "EPSG:4326", after an optional byte-order mark and blank lines. Throws an Error for anything else.
std::optional<OGRSpatialReference> read_prj_sidecar(const std::string& path);

}  // namespace thalweg
