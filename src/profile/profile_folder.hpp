#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "base/lease.hpp"
#include "profile/profile.hpp"

// The user's profiles: one file each in the settings folder, and the name of the one in use.
namespace cukit {

// Throws a usage Error for a name that could not be a file's on every system.
Path profile_file(const std::string& name);
Strings profile_names();
// Says which profiles there are instead.
Error no_such_profile(const std::string& name, ExitCode code);

// Throws an Error with ExitCode::NoToolchain for a file that is unreadable or wrong.
Profile read_profile(const Path& file);

// A file that a person wrote or edited is never overwritten: it gets a new name, which is returned.
std::optional<Path> write_profile(const Path& file, const Profile& profile);
// The same holds here.
std::optional<Path> remove_profile(const std::string& name);

// "default" until the user picks another.
std::string name_in_use();
void use_profile(const std::string& name);

// Held while a profile is chosen and written, so that sixteen first compiles make one profile.
std::unique_ptr<Lease> lock_profiles();

}  // namespace cukit
