#pragma once

#include <memory>

#include "driver/clang/compiler.hpp"
#include "driver/compile.hpp"
#include "profile/toolchain.hpp"

namespace cukit::cli {

// The planner of the toolchain's engine, for this command.
std::unique_ptr<Planner> planner_for(const Toolchain& toolchain, const os::Command& nvcc);

// What the Clang engine needs to know for this command, which may name its own host compiler.
ClangSetting clang_setting(const Toolchain& toolchain, const Invocation& invocation);

// If the toolchain's engine lacks a Clang and a person is there to ask, offers to install one.
void offer_missing_clang(const Toolchain& toolchain);

}  // namespace cukit::cli
