#pragma once

#include "profile/toolchain.hpp"

namespace cukit {

bool is_under_ccache();

// ccache knows a compiler by its file alone, which for cukit is the same under every profile. These extra
// arguments make its result depend on the toolchain and on any base folder.
Strings ccache_arguments(const Toolchain& toolchain, const Path& base);

}  // namespace cukit
