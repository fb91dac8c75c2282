#include "platform/module_path.hpp"

#include <bit>

#include "platform/windows_api.hpp"

#ifndef _WIN32
#include <dlfcn.h>
#endif
#ifdef __linux__
#include <sys/auxv.h>
#endif

namespace thalweg {

std::filesystem::path find_module_path(const void* variable) {
#ifdef _WIN32
  HMODULE module = nullptr;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, static_cast<const char*>(variable), &module);
  std::wstring name(max_path_length, L'\0');
  name.resize(GetModuleFileNameW(module, name.data(), max_path_length));
  return name;
#else
  Dl_info module{};
  if (dladdr(variable, &module) == 0) return {};
  std::error_code ignored;
#ifdef __linux__
  // For the executable, dladdr() returns argv[0], which may have been looked up in PATH.
  Dl_info executable{};
  if (dladdr(std::bit_cast<const void*>(getauxval(AT_PHDR)), &executable) != 0 &&
      executable.dli_fbase == module.dli_fbase) {
    return std::filesystem::canonical("/proc/self/exe", ignored);
  }
#endif
  return std::filesystem::canonical(module.dli_fname, ignored);
#endif
}

}  // namespace thalweg
