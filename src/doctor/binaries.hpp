#pragma once

#include "base/elf_file.hpp"
#include "doctor/device_code.hpp"

// Reads the compiled files in what a user ships: one file, a wheel or a folder.
namespace cukit {

struct Binary {
  std::string name;  // within the wheel or folder
  std::vector<DeviceModule> modules;
  DynamicLinks links;
};

// Throws an Error for a path that cannot be read or a damaged wheel, and when there is nothing to report: a
// lone file must hold device code, and a wheel or folder at least one binary.
std::vector<Binary> read_binaries(const Path& path);

}  // namespace cukit
