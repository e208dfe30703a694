#pragma once

#include <optional>

#include "detect/inventory.hpp"

// Completes a command line of GCC or Clang, so that it finds the toolkit as if that were the system's.
namespace cukit {

struct HostInvocation {
  Strings words;  // with what its response files hold
  bool has_input = false;
  bool links = false;
  bool reads_standard_input = false;
  std::optional<Path> output;
};

HostInvocation parse_host_invocation(const Strings& arguments);

// These go last, so that the build's own folders come first.
Strings toolkit_arguments(const HostInvocation& invocation, const Toolkit& toolkit, const Path& cuda_home);

// The options for the linker itself with which a link finds the driver's stubs, and its result starts outside
// the build. `inputs` are the link's files and -l options.
Strings linker_options(const Strings& inputs, const Toolkit& toolkit, const Path& cuda_home);

}  // namespace cukit
