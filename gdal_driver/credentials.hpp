// Hosts print a dataset's description and subdataset names, store them in VRTs, and reopen them. So those
// names hold no credentials, only an option `credentials=INDEX` that refers to a table in this process.
#pragma once

#include <string>

#include "connection.hpp"

namespace thalweg::gdal {

/// Returns the connection's name without credentials, in a form that restore_credentials() reverses.
std::string format_public_name(const Connection& connection);

/// Returns the connection behind a public name. A name from another process stays without credentials.
Connection restore_credentials(Connection connection);

}  // namespace thalweg::gdal
