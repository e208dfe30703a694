#include "os/library.hpp"

#include <dlfcn.h>
#include <link.h>

namespace cukit::os {

std::optional<SharedLibrary> SharedLibrary::load(const std::string& name) {
  void* const handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return std::nullopt;
  return SharedLibrary(handle);
}

void* SharedLibrary::address_of(const char* name) const { return dlsym(handle_, name); }

Path SharedLibrary::file() const {
  link_map* entry = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) == 0 ? entry->l_name : "";
}

}  // namespace cukit::os
