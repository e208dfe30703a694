#pragma once

#include "profile/toolchain.hpp"

// Decides which GPU architectures a toolkit builds for.
namespace cukit {

// Replaces "all", "all-major" and "native" by what they mean for this toolkit on this machine.
Strings expanded_architectures(const Strings& architectures, const Toolchain& toolchain);

// Does the same, and throws an Error for an architecture that the toolkit cannot compile for.
Strings checked_architectures(const Strings& architectures, const Toolchain& toolchain);

// Returns the toolchain's own architectures. Without any, a machine with no GPU gets the usual ones, and a
// machine with a GPU gets none, since build tools can detect that.
Strings architectures_for_build_tools(const Toolchain& toolchain);

// Returns those of the common GPUs that the toolkit can compile for.
Strings usual_architectures(const Toolchain& toolchain);

}  // namespace cukit
