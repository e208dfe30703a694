#pragma once

#include <optional>
#include <string>
#include <vector>

#include "detect/inventory.hpp"

// Which libstdc++ a compiler builds with, and which its programs load.
namespace cukit {

// The GCCs here whose library a toolkit that takes `newest` may parse, newest first and one of each major
// version.
std::vector<HostCompiler> library_donors(const Version& newest);

// The nvcc flag that makes Clang or an Intel compiler use that GCC's library.
std::optional<std::string> flag_to_borrow_library(const HostCompiler& host, const HostCompiler& gcc);

// The nvcc flag that makes programs load the libstdc++ that `compiler` links, when that is newer than
// `loaded`.
std::optional<std::string> flag_to_load_library(const HostCompiler& compiler, const Path& loaded);

}  // namespace cukit
