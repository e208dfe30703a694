#pragma once

#include "install/source.hpp"

namespace cukit {

// MSVC's toolsets, from the packages of Visual Studio's installer, and a Windows SDK from NuGet.
std::unique_ptr<Source> microsoft_source(const Mirrors& mirrors);

// Whether one of its channels is for a toolset that the spec covers; asks nobody.
bool microsoft_may_have(const ToolSpec& spec);

}  // namespace cukit
