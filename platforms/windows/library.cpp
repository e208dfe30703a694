#include "os/library.hpp"

#include "win32.hpp"

namespace cukit::os {

std::optional<SharedLibrary> SharedLibrary::load(const std::string& name) {
  Path file(name);
  // Never the current folder, which is a project that may have come from anywhere.
  const DWORD search = file.is_absolute() ? LOAD_WITH_ALTERED_SEARCH_PATH : LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
  HMODULE module = LoadLibraryExW(file.make_preferred().c_str(), nullptr, search);
  if (module == nullptr) return std::nullopt;
  return SharedLibrary(module);
}

void* SharedLibrary::address_of(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

Path SharedLibrary::file() const { return module_file(static_cast<HMODULE>(handle_)); }

}  // namespace cukit::os
