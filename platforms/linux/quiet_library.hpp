#pragma once

#include <string>

namespace cukit::os {

// The path by which this process's children load preload/quiet.cpp; empty if they cannot.
const std::string& quiet_library_path();

}  // namespace cukit::os
