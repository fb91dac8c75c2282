// Includes the Windows API without its macros for min, max and ERROR. Empty on other systems.
#pragma once

#ifdef _WIN32

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define NOGDI
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

#include <system_error>

namespace thalweg {

/// A handle that is opened with this mode lets others use the file, as every POSIX descriptor does.
constexpr DWORD share_all_access = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// In UTF-16 code units, with the terminator.
constexpr DWORD max_path_length = 32768;

inline std::error_code get_last_error() { return {static_cast<int>(GetLastError()), std::system_category()}; }

}  // namespace thalweg

#endif
