#pragma once

#include <functional>
#include <istream>

#include "base/elf.hpp"
#include "os/types.hpp"

// What an ELF file tells the loader. A damaged file gives fewer facts, and never an error.
namespace cukit {

struct DynamicLinks {
  std::string name;   // its own, if it is a library
  Strings libraries;  // that it needs
  Strings run_paths;
  Strings versions;  // of the symbols that it needs, such as "GLIBC_2.34"
};

// Empty for a file of another kind.
DynamicLinks read_dynamic_links(std::istream& file);

// Changes a shared library so that the linker sees it as an older release: each symbol gets its newest
// version that `is_visible` accepts, and a symbol without one is hidden.
std::string with_symbol_versions(std::string library,
                                 const std::function<bool(std::string_view)>& is_visible);

}  // namespace cukit
