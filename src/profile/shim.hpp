#pragma once

#include "profile/exports.hpp"
#include "profile/profile.hpp"

namespace cukit {

// Folders of a shim on Linux: its files for pkg-config, and the driver's stubs under their run-time names.
inline constexpr std::string_view kShimPackages = "pkgconfig";
inline constexpr std::string_view kShimDriverStubs = "driver-stubs";

// Writes a script for /bin/sh, unless it is there.
void write_script(const Path& file, std::string_view commands);

// Build folders outlive the place of cukit, so their scripts start with these. They set $cukit to the program
// that last made a shim, or else to the one on PATH, if there is one.
std::string commands_to_find_cukit();

// A folder that looks like the toolkit, except that bin/nvcc runs cukit with a copy of this profile.
// Each profile's contents get their own, so a configured build keeps its toolchain, and ccache, which knows
// a compiler by its file, tells them apart.
DropIn make_shim(const Profile& profile, const Toolchain& toolchain);

}  // namespace cukit
