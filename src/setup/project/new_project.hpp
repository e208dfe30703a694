#pragma once

#include "base/console.hpp"
#include "setup/tool_request.hpp"

namespace cukit {

// Writes a cukit.toml with what the request names, and with the CUDA release in use if it names none. A
// folder that is new or empty also gets a first program. Returns the files, and never replaces one.
Paths create_project(const Path& folder, const ToolRequest& request, const Notify& notify);

}  // namespace cukit
