#pragma once

#include <string>
#include <string_view>

#include "install/archive/unpack.hpp"

// conda packages are built under a long placeholder path, which some of their files remember.
namespace cukit {

// Replaces the placeholder inside zero-terminated strings, and pads them so that nothing moves.
// The prefix must be no longer than the placeholder.
void relocate_binary(std::string& bytes, std::string_view placeholder, std::string_view prefix);

// Rewrites the files that the package's info/paths.json marks.
void relocate_package(const Path& folder, const std::string& archive_name, const Placement& place,
                      const Path& prefix);

}  // namespace cukit
