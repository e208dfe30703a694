#pragma once

#include "setup/acquire.hpp"

// `setup --glibc` builds for older systems with a GCC that comes with that C library.
namespace cukit {

// Throws a usage Error for a version that cukit cannot build for.
Version parse_glibc(const std::string& written);

// Returns a GCC that suits the request's toolkit and builds for that glibc, and installs one if it must.
// Returns nothing when a dry run stops at the download.
std::optional<Path> compiler_for_glibc(const Version& glibc, const ToolRequest& request,
                                       const Prompts& prompts);

}  // namespace cukit
