#pragma once

#include "profile/exports.hpp"
#include "setup/acquire.hpp"

// A build on Windows often lacks CMake, Ninja, or the headers and import library of its Python, and there is
// no package manager to ask. cukit installs these build aids in its store. On Linux these functions do
// nothing.
namespace cukit {

// Returns the folder of CMake's or Ninja's program: on a build's PATH, in its Python environment or in the
// store.
std::optional<Path> build_tool_folder(Tool tool, const Toolchain& toolchain, const Strings& command = {});

// Installs what the command needs and lacks, as far as the prompts allow. What stands in the way is only
// noted, since the command may manage without.
void provide_build_aids(const Toolchain& toolchain, const Strings& command, const Prompts& prompts);

// Puts those that cukit has at the end of PATH, INCLUDE and LIB.
void add_build_aids(Exports& exports, const Toolchain& toolchain, const Strings& command);

}  // namespace cukit
