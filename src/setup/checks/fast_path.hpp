#pragma once

#include "compile/passthrough.hpp"
#include "doctor/check.hpp"
#include "profile/toolchain.hpp"

// On Windows, the parallel stages and the cache serve a pair only once they have been proven with it, on the
// user's machine. The proof is kept until one of the tools or cukit changes.
namespace cukit {

// Proves the pair if that has not been tried. `cl` is the compiler that the command would run. It never
// waits: while another process is at the proof, nvcc.exe compiles.
std::optional<Passthrough> objection_to_pair(const Toolchain& toolchain, const Path& cl);

// For `cukit doctor`. It tries a failed proof again.
Check check_fast_path(const Toolchain& toolchain);

}  // namespace cukit
