#pragma once

#include <cstdint>

#include "os/types.hpp"

namespace cukit {

// The bytes in a file or below a folder. Links are not followed, and a file with two names counts once.
std::uint64_t disk_usage(const Path& path);

}  // namespace cukit
