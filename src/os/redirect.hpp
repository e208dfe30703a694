#pragma once

#include <string_view>

namespace cukit::os {

// Pairs of lines: a path below /usr/local/cuda* or /opt/cuda*, and the path that stands for it.
inline constexpr const char* kRedirectVariable = "_CUKIT_REDIRECT";

inline constexpr const char* kRedirectLibraryPrefix = "cukit-redirect-";

// The bytes of a library that, in LD_PRELOAD, makes programs follow that variable. None on Windows.
std::string_view redirect_library();

}  // namespace cukit::os
