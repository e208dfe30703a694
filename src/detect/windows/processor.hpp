#pragma once

#include <string_view>

namespace cukit {

inline constexpr std::string_view kWindowsOnArmNote =
    "this is Windows on Arm, where cukit runs the x64 tools under emulation and builds x64 programs only";

// Whether this x64 program runs under the emulation of Windows on Arm.
bool is_windows_on_arm();

}  // namespace cukit
