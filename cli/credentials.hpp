// Keeps credentials out of the command line and out of standard error.
#pragma once

#include <string>

namespace thalweg::cli {

/// Returns the dataset name or option value that `argument` stands for. `env:THALWEG_NAME` stands for the
/// value of that environment variable. QGIS's `|credential:KEY=VALUE` items are removed, and passed to GDAL.
std::string resolve_credentials(const std::string& argument);

/// Applies redact_secrets() to the warnings and debug messages that GDAL prints itself.
void redact_gdal_messages();

}  // namespace thalweg::cli
