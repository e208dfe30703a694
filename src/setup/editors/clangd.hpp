#pragma once

#include <string>

#include "profile/toolchain.hpp"

namespace cukit {

// Returns the text of a .clangd for the project in the current folder. clangd goes on reading the project's
// compile_commands.json; the text removes what only nvcc knows, and adds what clangd cannot read from there.
std::string clangd_settings(const Toolchain& toolchain);

}  // namespace cukit
