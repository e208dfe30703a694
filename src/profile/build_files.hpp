#pragma once

#include <map>
#include <string>

#include "profile/exports.hpp"

// Renders a toolchain in the words of a build system.
namespace cukit {

struct CmakeSettings {
  Strings architectures;
  std::map<std::string, std::string>
      libraries;  // FindCUDAToolkit's names, each with its component if it has one
};

// Returns a list such as "80;90-virtual", for CUDAARCHS.
std::string cmake_architectures(const Strings& architectures);
// Returns a list such as "8.0;9.0+PTX", for TORCH_CUDA_ARCH_LIST.
std::string pytorch_architectures(const Strings& architectures);

// Whether the profile's MSVC comes without MSBuild, as one that cukit has installed does.
bool lacks_msbuild(const Toolchain& toolchain);

// CMake takes the newest Visual Studio. This names the profile's if that is another, or Ninja for a compiler
// that lacks MSBuild, and is otherwise empty.
std::string cmake_generator(const Toolchain& toolchain);

// This file is for `cmake --toolchain FILE`.
std::string cmake_toolchain_file(const Toolchain& toolchain, const DropIn& drop_in,
                                 const CmakeSettings& settings);
// This one is for the variable CMAKE_TOOLCHAIN_FILE, which any project may come to read. It therefore sets
// no compiler, and does nothing in a build that names another nvcc or toolkit.
std::string cmake_environment_file(const Toolchain& toolchain, const DropIn& drop_in,
                                   const CmakeSettings& settings);

// This file is for `meson setup --native-file FILE`, or `--cross-file` in a cross build.
std::string meson_machine_file(const Toolchain& toolchain, const DropIn& drop_in);

}  // namespace cukit
