#pragma once

#include <string>

#include "profile/exports.hpp"

// A toolchain in the words of a build system.
namespace cukit {

// For `cmake --toolchain FILE`.
std::string cmake_toolchain_file(const Toolchain& toolchain, const DropIn& drop_in);
// For `meson setup --native-file FILE`.
std::string meson_native_file(const Toolchain& toolchain, const DropIn& drop_in);

}  // namespace cukit
