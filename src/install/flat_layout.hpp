#pragma once

#include <string_view>

#include "os/types.hpp"

namespace cukit {

// Wheels and NVIDIA's archives have lib/ alone. Wheels also lack libNAME.so, nvvm/lib64 and the driver's
// stub. This adds what nvcc, the linker and CMake look for on Linux, and replaces nothing.
void complete_flat_layout(const Path& tree, std::string_view processor);

// Brings an install of wheels that an earlier cukit made to the present layout. Returns false when it is
// incomplete and cannot be written to. A complete install costs two calls of stat.
bool migrate_flat_layout(const Path& tree);

}  // namespace cukit
