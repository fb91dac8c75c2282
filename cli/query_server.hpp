#pragma once

#include <istream>

namespace thalweg::cli {

/// Implements `thalweg serve`, as docs/queries.md describes it: answers each line of `requests` on standard
/// output, until either stream is closed.
void serve_queries(std::istream& requests);

}  // namespace thalweg::cli
