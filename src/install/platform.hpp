#pragma once

#include <string>
#include <string_view>

#include "base/toml.hpp"

namespace cukit {

// A table of config/sources.toml.
TomlReader source_facts(std::string_view table);

// A kind of machine, as each source names it.
struct InstallPlatform {
  std::string name;          // "linux-x86_64"
  std::string conda_subdir;  // empty where conda-forge is not used
  std::string triple;        // of conda-forge's compilers
  std::string cuda_target;   // the toolkit's folder under targets/
  std::string multiarch;     // Debian's folder under /usr/lib
  std::string wheel_tag;
  std::string redist_key;

  bool is_windows() const { return name.starts_with("windows"); }
};

Strings platform_names();
// This machine's for an empty name. Throws a usage Error for an unknown one.
InstallPlatform install_platform(std::string_view name = {});

}  // namespace cukit
