// Settings of the whole process, which only the command may change. They apply before main() starts.
#include "platform/windows_api.hpp"

#ifdef _WIN32

#include <winternl.h>

#include <cstdlib>

namespace {

/// The console outlives the process, so its code page is restored on exit.
[[gnu::constructor]] void select_utf8_console() {
  static const UINT previous_code_page = GetConsoleOutputCP();
  const auto restore_code_page = [] { SetConsoleOutputCP(previous_code_page); };
  std::atexit(restore_code_page);
  std::at_quick_exit(restore_code_page);
  SetConsoleOutputCP(CP_UTF8);
}

/// The manifest's longPathAware takes effect only if an administrator has set LongPathsEnabled. This sets the
/// flag that the loader derives from the two: IsLongPathAwareProcess, in the fourth byte of the process
/// environment block. Go's runtime does the same.
[[gnu::constructor]] void enable_long_paths() {
  constexpr BYTE long_path_flag = 0x80;
  NtCurrentTeb()->ProcessEnvironmentBlock->Reserved2[0] |= long_path_flag;
}

}  // namespace

#endif
