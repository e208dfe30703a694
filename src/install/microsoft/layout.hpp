#pragma once

#include <optional>
#include <string>

#include "os/types.hpp"

// An installed MSVC has VC and "Windows Kits" as Microsoft's installer lays them out, because nvcc and build
// tools climb from cl.exe to the rest.
namespace cukit {

// Where an archive's entry goes; nothing leaves it out.
std::optional<std::string> place_in_toolset(const std::string& entry);
std::optional<std::string> place_in_sdk(const std::string& entry, const std::string& package_version);

// Writes vcvarsall.bat and vcvars64.bat, since Microsoft's own need a whole Visual Studio and the registry.
// Throws an Error that names `id` when the tree lacks the compiler or the SDK.
void write_vcvars(const Path& tree, const std::string& id);

}  // namespace cukit
