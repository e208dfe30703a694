#pragma once

#include <optional>
#include <string>

#include "detect/inventory.hpp"
#include "os/process.hpp"

namespace cukit {

// The oldest CUDA that this MSVC toolset's standard library accepts (error STL1002), read from its own
// yvals_core.h. -allow-unsupported-compiler does not lift it. Nothing when there is no such limit.
std::optional<Version> least_cuda_for(const HostCompiler& host);

// In the rest, `greatest_msvc` is the newest compiler that the toolkit accepts, such as 19.39; empty for no
// limit.

// Whether the toolkit and a compiler such as 19.44 accept each other, as far as the tables know.
bool toolset_suits(const Version& compiler, const Version& cuda, const Version& greatest_msvc);

// What `cukit install` should add for a toolkit: "msvc@14.39". Nothing when it has no toolset that is old
// enough.
std::optional<std::string> toolset_to_install(const Version& cuda, const Version& greatest_msvc);

// The command that adds the newest toolset for a toolkit: to a Visual Studio that is here, or else with the
// Build Tools. Nothing when that toolset is here already.
std::optional<os::Command> toolset_installer(const Version& cuda, const Version& greatest_msvc);

// A hint that names both ways.
std::string toolset_advice(const Version& cuda, const Version& greatest_msvc);

}  // namespace cukit
