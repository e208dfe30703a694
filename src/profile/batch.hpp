#pragma once

#include <string>

#include "profile/exports.hpp"
#include "profile/toolchain.hpp"

// Batch files for cmd.exe, as whole texts with CRLF line ends: write them unchanged. Both functions throw an
// Error for what cmd.exe cannot hold as text, such as a line break.
namespace cukit {

// nvccbat.bat: it needs no cukit, calls the compiler's script, and runs nvcc with all its arguments.
std::string batch_script(const Toolchain& toolchain);

// Sets the variables in the window that calls it.
std::string cmd_script(const Exports& exports);

}  // namespace cukit
