#pragma once

#include <memory>

#include "driver/compile.hpp"
#include "profile/toolchain.hpp"

namespace cukit::cli {

// The planner of the toolchain's engine, for this command.
std::unique_ptr<Planner> planner_for(const Toolchain& toolchain, const os::Command& nvcc);

}  // namespace cukit::cli
