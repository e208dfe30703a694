#pragma once

#include <vector>

#include "base/types.hpp"
#include "install/install.hpp"

namespace cukit::cli {

// The folder of each request, in order. What the store lacks is shown with its size and licence, asked
// about once unless `yes`, and installed with progress on stderr. Throws an Error when the user declines,
// or when there is no terminal to ask at. Plain `cuda` is the newest that suits this driver and GPU.
Paths ensure_installed(const std::vector<InstallRequest>& requests, bool yes);

inline Path ensure_installed(const InstallRequest& request, bool yes) {
  return ensure_installed(std::vector{request}, yes).front();
}

}  // namespace cukit::cli
