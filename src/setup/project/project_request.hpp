#pragma once

#include "setup/project/project.hpp"
#include "setup/resolve.hpp"
#include "setup/tool_request.hpp"

// What a project's cukit.toml means for the choice of tools.
namespace cukit {

// Tools that its cukit.lock pins are named by their place in the store; it is an Error if they are not there.
// In a cross build, which has a target, the lock file's compiler is of no use.
ToolRequest request_of(const Project& project, const std::string& target = {});

// The profile that cukit keeps, outside the project, for every project with this request.
ProfilePlace project_place(const Project& project, const ToolRequest& request);

// The project's architectures and engine, in place of the profile's.
Profile with_project_settings(Profile profile, const Project& project);

}  // namespace cukit
