#pragma once

#include "profile/build_files.hpp"
#include "setup/resolve.hpp"

// Works out what `cukit exec` and `cukit env` hand to build tools.
namespace cukit {

// Names the toolkit and the host compiler. It also gives build tools the architectures, and CMake a toolchain
// file, unless the user has set those variables.
// On Windows it adds the build aids, for the Python that the command works in.
Exports build_exports(const Toolchain& toolchain, const DropIn& drop_in, const Strings& command = {});

CmakeSettings cmake_settings(const Toolchain& toolchain);

// Build folders come to name such a file, so it lies with the shims and never changes. Returns its path,
// which is empty if it cannot be written.
std::string written_toolchain_file(const std::string& text, std::string_view extension = "cmake");

// A file for Meson that names the drop-in; empty if none can be written.
std::string machine_file_for(const DropIn& drop_in);

// Meson would record only the name nvcc, and a later build take whichever is on PATH. So `meson setup` gets a
// file with the full path, unless it has a machine file of the user's.
Strings with_machine_file(Strings command, const DropIn& drop_in);

}  // namespace cukit
