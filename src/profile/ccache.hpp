#pragma once

#include "profile/toolchain.hpp"

namespace cukit {

// ccache knows a compiler by its file alone, which for cukit is the same under every profile. These extra
// arguments for ccache's own preprocessing run make its result depend on the toolchain. Empty for any other
// run.
Strings ccache_arguments(const Toolchain& toolchain, const Strings& arguments);

}  // namespace cukit
