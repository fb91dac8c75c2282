#pragma once

#include <cstddef>
#include <string>

namespace thalweg {

/// Estimates of the memory that a table takes once it is read, with its geometries and point names.
inline constexpr double table_bytes_per_row = 300;
inline constexpr double table_bytes_per_cell = 48;

/// While it exists, limits each table or vector layer that this thread reads to half of `job_memory_bytes`.
/// The limit is never above 1 GiB.
class ScopedTableLimit {
 public:
  explicit ScopedTableLimit(double job_memory_bytes);
  ScopedTableLimit(const ScopedTableLimit&) = delete;
  ScopedTableLimit& operator=(const ScopedTableLimit&) = delete;
  ~ScopedTableLimit();

 private:
  double previous_limit_bytes_;
};

/// Throws an Error that states the limit if `estimated_bytes` of memory for the table `name` exceed it.
void check_table_memory(double estimated_bytes, const std::string& name);
/// The same check from the uncompressed size of a table's text or XML, which may be an eighth of the limit.
void check_table_text_size(std::size_t text_bytes, const std::string& name);

}  // namespace thalweg
