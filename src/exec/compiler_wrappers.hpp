#pragma once

#include "profile/exports.hpp"

// In a build, `cc`, `g++` and the like are scripts that run the profile's host compiler through cukit, which
// shows it the toolkit. Each holds all that it needs, so a configured build folder works outside `cukit
// exec`.
namespace cukit {

// A wrapper runs `cukit --host-compiler SHIM COMPILER ARGUMENTS...`.
inline constexpr std::string_view kHostCompilerOption = "--host-compiler";

// Puts the wrappers on PATH. A cross build gets CC and CXX instead, since its own tools need the native
// names.
void add_compiler_wrappers(Exports& exports, const HostCompiler& host, const DropIn& drop_in);

bool is_wrapper_folder(const Path& folder);

// The compiler behind a wrapper, or behind the c++ of a folder of them. Nothing for any other path.
std::optional<Path> wrapped_compiler(const Path& program);

}  // namespace cukit
