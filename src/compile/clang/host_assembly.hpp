#pragma once

#include <optional>
#include <string_view>

#include "os/types.hpp"

// The host pass needs the device code only to copy it. It is given a placeholder instead, so that it can run
// beside the device passes, and the real code goes into its assembly afterwards.
namespace cukit {

inline constexpr std::string_view kFatbinPlaceholder = "cukit_fatbin_placeholder_5f1c9a7e";

// The assembly with the file's bytes in the placeholder's stead. A source without device code has no
// placeholder and needs none. Nothing if the placeholder is not written in the expected way.
std::optional<std::string> with_fatbin_file(std::string_view assembly, const Path& fatbin);

// Clang derives the name of a relocatable module from the source's name as given, so that two files called
// kernel.cu could not be linked together.
std::string with_module_name(std::string_view assembly, std::string_view unique);

// Clang registers a file's kernels after its global objects are made, whose constructors may launch one.
std::string with_kernels_registered_first(std::string assembly);

}  // namespace cukit
