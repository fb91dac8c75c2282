#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace thalweg {

#ifdef _WIN32
constexpr std::string_view executable_suffix = ".exe";
#else
constexpr std::string_view executable_suffix;
#endif

std::int64_t get_process_id();

/// Runs `program` with one `argument`, which holds no quote or backslash, and waits until it exits. Each line
/// of its standard output goes to `line_callback` as it arrives, without the line break. The child inherits
/// the environment and standard error. Throws std::system_error if the program cannot be started.
///
/// There is no exit status, because a host that reaps its own children would lose it.
void run_child_process(const std::filesystem::path& program, const std::string& argument,
                       const std::function<void(const std::string&)>& line_callback);

}  // namespace thalweg
