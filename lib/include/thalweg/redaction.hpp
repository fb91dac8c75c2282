// Removes credentials and directories from text that other people may read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "thalweg/export.hpp"

namespace thalweg {

/// Returns `text`, which is a dataset name or a message that quotes some, without the login and query of any
/// URL, the user, password or token of any connection string, or QGIS's `|credential:` and `authcfg` items.
THALWEG_EXPORT std::string redact_secrets(std::string_view text);

/// Returns the file name within a dataset name, with no directory, credentials or connection syntax.
/// A database gives its name, and an inline dataset gives its format.
THALWEG_EXPORT std::string get_display_name(const std::string& name);

/// Returns a message without credentials, and with each absolute path and each of `dataset_names` reduced to
/// its file name. Listing a name also covers the other files in its directory, which may contain spaces.
THALWEG_EXPORT std::string remove_directories(std::string_view message,
                                              const std::vector<std::string>& dataset_names);

}  // namespace thalweg
