#pragma once

#include <optional>
#include <string>
#include <vector>

#include "detect/inventory.hpp"

// What detection asks on Windows. All of it compiles, and is tested, on Linux too.
namespace cukit {

// Every MSVC toolset of every Visual Studio and of the store, the cl.exe on PATH, and Intel's compilers, each
// with its script. A Visual Studio without C++ is rejected with the command that adds it.
Search<HostCompiler> find_windows_hosts();

// Takes cl.exe, icx.exe or icl.exe, the folder that holds one, or a Visual Studio's folder (for its default
// toolset). Runs the compiler for its version; throws an Error for anything else.
HostCompiler windows_host_at(const Path& compiler);

// Folders that may hold bin\nvcc.exe: CUDA_PATH and its kin, the registry and Program Files.
// Only folders that exist, without repeats.
Paths windows_toolkit_roots();

struct WindowsSdk {
  Version version;
  Path root;
};

// Newest first, without those that hold only the C runtime.
std::vector<WindowsSdk> find_windows_sdks();

}  // namespace cukit
