#pragma once

#include "install/source.hpp"

namespace cukit {

// CMake and Ninja for Windows, from their makers' wheels.
std::unique_ptr<Source> wheel_aid_source(const Mirrors& mirrors, const InstallPlatform& platform);

}  // namespace cukit
