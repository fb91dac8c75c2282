// A libFuzzer target. Parsing a connection string throws an Error, or else round-trips through format_name().
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

#include "connection.hpp"
#include "thalweg/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using thalweg::gdal::Connection;
  std::optional<Connection> parsed;
  try {
    parsed = Connection::parse("THALWEG:" + std::string(bytes, std::find(bytes, bytes + size, 0)));
  } catch (const thalweg::Error&) {
    return 0;
  }
  const Connection reparsed = Connection::parse(parsed->format_name());
  if (reparsed.product != parsed->product || reparsed.options != parsed->options ||
      reparsed.dem != parsed->dem) {
    std::abort();
  }
  return 0;
}
