#include "platform/shared_library.hpp"

#include "platform/windows_api.hpp"

#ifndef _WIN32
#include <dlfcn.h>
#endif

namespace thalweg {

#ifdef _WIN32

// The flag excludes the working directory and PATH from the search.
SharedLibrary::SharedLibrary(const char* name)
    : handle_(LoadLibraryExA(name, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)) {}

void* SharedLibrary::find_symbol(const char* symbol) const {
  if (handle_ == nullptr) return nullptr;
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), symbol));
}

#else

SharedLibrary::SharedLibrary(const char* name) : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {}

void* SharedLibrary::find_symbol(const char* symbol) const {
  if (void* address = dlsym(RTLD_DEFAULT, symbol)) return address;
  return handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
}

#endif

}  // namespace thalweg
