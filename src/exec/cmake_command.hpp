#pragma once

#include "exec/build.hpp"
#include "profile/exports.hpp"

// Recipes for CMake on Windows assume Visual Studio's own generator, compiler and toolkit. Variables cannot
// overrule what such a command says, so `cukit exec` fits a command that is CMake itself to the profile.
namespace cukit {

// Any other command stays as it is, and so does every command on Linux.
os::Command fitted_cmake_command(os::Command command, const Toolchain& toolchain, const DropIn& drop_in,
                                 const Build& build);

}  // namespace cukit
