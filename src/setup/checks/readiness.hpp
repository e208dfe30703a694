#pragma once

#include "base/console.hpp"
#include "profile/toolchain.hpp"
#include "setup/python/python.hpp"

// Proves what the probe does not: that the user's next command will work. Both functions throw an Error with
// ExitCode::NoToolchain when it will not.
namespace cukit {

// NVCC_CCBIN, or a -ccbin in NVCC_PREPEND_FLAGS, replaces the profile's host compiler in every compile.
void check_host_override(const Toolchain& toolchain, const Notify& notify);

// Compiles a kernel that includes PyTorch's CUDA headers, as an extension's build would.
void check_with_torch(const Toolchain& toolchain, const Torch& torch, const Notify& notify);

}  // namespace cukit
