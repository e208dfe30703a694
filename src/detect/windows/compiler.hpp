#pragma once

#include <optional>
#include <string_view>

#include "detect/inventory.hpp"

// What can be told of one cl.exe, icx.exe or icl.exe.
namespace cukit {

// The version in a banner of any language and code page: its first three dotted numbers.
std::optional<Version> version_in_banner(std::string_view banner);

// VC\Tools\MSVC\14.44.35207, for a cl.exe of Visual Studio 2017 or later.
std::optional<Path> toolset_folder_of(const Path& compiler);

// The script that sets up this very compiler, from where it lies.
std::optional<EnvironmentScript> script_of_compiler(const Path& compiler);

// Whether cukit installed this cl.exe, which then has no Visual Studio or MSBuild around it.
bool is_store_toolset(const Path& compiler);

// The version of the C++ runtime in System32, if programs of this toolset (14.44, or 19.44) would crash with
// it. Visual Studio's installer updates that runtime, which takes an administrator. cukit cannot.
std::optional<Version> runtime_too_old_for(const Version& toolset);
std::optional<std::string> warning_of_old_runtime(const HostCompiler& host);

bool targets_32_bits(const Path& compiler);

// The plain developer prompt has the 32-bit cl.exe, but nvcc wants the x64 one of the same toolset. Gives the
// compiler itself if there is no other.
Path x64_compiler_for(const Path& compiler);

// Runs the compiler; throws an Error when it is none.
HostCompiler identify_windows_compiler(const Path& compiler);

}  // namespace cukit
