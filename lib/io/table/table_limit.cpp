#include "io/table/table_limit.hpp"

#include <algorithm>
#include <format>
#include <utility>

#include "platform/strings.hpp"
#include "thalweg/error.hpp"

namespace thalweg {
namespace {

constexpr double max_table_bytes = 1 << 30;
thread_local double table_limit_bytes = max_table_bytes;

void check_table_limit(double bytes, double limit_bytes, const char* resource, const std::string& name) {
  if (bytes <= limit_bytes) return;
  Message remedy = "keep only the rows and columns that the job needs";
  if (table_limit_bytes < max_table_bytes) remedy += ", or increase " + Message::option("memory");
  throw Error(std::format("{} exceeds the limit of {} of {} for a table or vector layer", name,
                          format_bytes(limit_bytes), resource),
              remedy);
}

}  // namespace

ScopedTableLimit::ScopedTableLimit(double job_memory_bytes)
    : previous_limit_bytes_(
          std::exchange(table_limit_bytes, std::min(job_memory_bytes / 2, max_table_bytes))) {}

ScopedTableLimit::~ScopedTableLimit() { table_limit_bytes = previous_limit_bytes_; }

void check_table_memory(double estimated_bytes, const std::string& name) {
  check_table_limit(estimated_bytes, table_limit_bytes, "memory", name);
}

void check_table_text_size(std::size_t text_bytes, const std::string& name) {
  check_table_limit(static_cast<double>(text_bytes), table_limit_bytes / 8, "uncompressed text", name);
}

}  // namespace thalweg
