#pragma once

#include "install/project.hpp"
#include "setup/resolve.hpp"
#include "setup/wishes.hpp"

// What a project's cukit.toml means for the choice of tools.
namespace cukit {

// Tools that its cukit.lock pins are named by their place in the store; it is an Error if they are not there.
Wishes wishes_of(const Project& project);

// Whether the profile's tools are there and are what the project asks for.
bool grants(const Profile& profile, const Wishes& wishes);

// The profile that cukit keeps, outside the project, for every project with these wishes.
ProfilePlace project_place(const Project& project, const Wishes& wishes);

// The project's architectures and engine, in place of the profile's.
Profile with_project_settings(Profile profile, const Project& project);

}  // namespace cukit
