#pragma once

#include "exec/build.hpp"
#include "profile/toolchain.hpp"

// The ways in which a build under `cukit exec` starts cukit. Each returns the exit code.
namespace cukit::cli {

int run_nvcc_step(const Build& build, const Toolchain& toolchain, const Strings& arguments);

// A compiler's wrapper, which a configured build folder may also run outside a build.
int run_host_step(const Path& cuda_home, const Path& compiler, const Strings& arguments);

// CMake's toolchain file, before CMake looks for the libraries of the project in that folder.
int provide_for_project(const Path& folder);

}  // namespace cukit::cli
