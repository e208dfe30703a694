#pragma once

#include "cli/command.hpp"
#include "driver/build_request.hpp"
#include "driver/local_sources.hpp"
#include "profile/toolchain.hpp"

// What `cukit build` and `cukit run` share.
namespace cukit::cli {

std::vector<Option> shared_build_options();

// The active toolchain, with what those options change.
Toolchain toolchain_for_build(const Arguments& arguments);

LocalSources sources_of(const BuildRequest& request);

// The nvcc command for a request, with the architecture and the libraries worked out.
os::Command build_command(const BuildRequest& request, const Toolchain& toolchain);

// Prints the tools' messages, and a hint when a set-up fault is behind them. Returns whether it built.
bool build(const os::Command& nvcc, const Toolchain& toolchain, bool explain);

}  // namespace cukit::cli
