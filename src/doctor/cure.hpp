#pragma once

#include <optional>
#include <string>

#include "base/version.hpp"
#include "os/types.hpp"

namespace cukit {

// The change of toolchain that makes a failed build work. What it leaves out stays as it is.
struct Cure {
  Strings components;
  // Major and minor, inclusive.
  std::optional<Version> oldest_cuda;
  std::optional<Version> newest_cuda;
  std::optional<std::string> host;     // such as "gcc@13"
  bool drops_build_isolation = false;  // so that setup.py sees the environment's PyTorch
};

}  // namespace cukit
