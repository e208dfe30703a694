#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "detect/inventory.hpp"

// A compiler is known by its predefined macros: names lie, and both Intel's and Clang also claim to be GCC.
namespace cukit {

using Macros = std::map<std::string, std::string, std::less<>>;

// From the output of `-E -dM`.
Macros parse_macros(std::string_view text);

// The family and version; nothing for a compiler of another kind.
std::optional<HostCompiler> identify_compiler(const Macros& macros);

}  // namespace cukit
