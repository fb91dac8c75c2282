#pragma once

#include <string>

#include "io/table/table.hpp"

namespace thalweg {

/// Whether the extension of `name`, before any ".gz", is that of delimited text.
bool is_text_table(const std::string& name);

/// Reads delimited text in UTF-8.
Table read_text_table(const std::string& path);

}  // namespace thalweg
