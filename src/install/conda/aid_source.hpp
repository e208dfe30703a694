#pragma once

#include "install/source.hpp"

namespace cukit {

// conda-forge's packages for Windows: CMake, Ninja, and the headers and import libraries of CPython.
std::unique_ptr<Source> conda_aid_source(const Mirrors& mirrors, InstallPlatform platform);

}  // namespace cukit
