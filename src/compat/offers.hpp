#pragma once

#include <optional>
#include <string_view>

#include "detect/inventory.hpp"

// What the sources of config/sources.toml can install, so that advice names nothing that they lack.
namespace cukit {

// Whether a version meets every bound of a list such as ">=12.4 <13". A bare "12" covers every 12.x.
bool within_bounds(const Version& version, std::string_view bounds);

// Whether the driver runs what a release builds, and the release builds for every GPU.
bool suits(const Version& cuda, const Devices& devices);

// The release nearest to the first bound, since that changes least. One that suits the devices comes first.
std::optional<Version> toolkit_on_offer(std::string_view bounds, const Devices& devices = {});

// `family` is "gcc" or "clang".
bool compiler_on_offer(std::string_view family, std::string_view version);

}  // namespace cukit
