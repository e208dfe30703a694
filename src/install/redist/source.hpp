#pragma once

#include "install/source.hpp"

namespace cukit {

// NVIDIA's redistributable archives.
std::unique_ptr<Source> redist_source(const std::string& address, const InstallPlatform& platform);

}  // namespace cukit
