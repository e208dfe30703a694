#pragma once

#include <optional>

#include "compile/portable.hpp"
#include "os/types.hpp"
#include "profile/toolchain.hpp"

namespace cukit {

// The folder whose place must not matter to a compile. It is CUKIT_BASE_DIR, or else the folder of a
// cukit.toml that asks for it. With any CUKIT_BASE_DIR but "off", a project that pip or uv has unpacked is
// its own base.
std::optional<BaseFolder> base_folder_for(const Paths& sources, Engine engine);

}  // namespace cukit
