#pragma once

#include <string>

#include "base/console.hpp"
#include "profile/profile.hpp"

namespace cukit {

// Where a profile is kept, and what messages call it.
struct ProfilePlace {
  std::string name;
  Path file;
};

struct ResolvedProfile {
  Path file;
  Profile profile;
  Toolchain toolchain;
};

// Confirms the profile's tools, and works out the rest. A pair that is new or has changed is probed, and a
// changed version is reported once. Throws an Error with ExitCode::NoToolchain when it cannot be used.
ResolvedProfile resolve_profile(const ProfilePlace& place, const Profile& profile, const Notify& notify);

// The profile's host compiler, with the script that the profile names for it.
HostCompiler host_of(const Profile& profile);

}  // namespace cukit
