#pragma once

#include <optional>

#include "setup/project/project.hpp"
#include "setup/python/python.hpp"
#include "setup/resolve.hpp"
#include "setup/tool_request.hpp"

namespace cukit {

// The profile that is in force here, whether or not its file exists yet.
struct ProfileTarget {
  ProfilePlace place;
  std::optional<Project> project;  // unless CUKIT_PROFILE overrules it
  ToolRequest request;             // the project's and PyTorch's
  bool is_users_file = false;      // CUKIT_PROFILE gave a path, and cukit never writes there
  // A Python environment's profile chooses the tools, and takes its other settings from the profile in use.
  bool is_for_environment = false;
};

ProfileTarget named_target(const std::string& name);
// Follows CUKIT_PROFILE, else a project's cukit.toml, else the profile in use.
ProfileTarget general_target();
// Says whether the profile is for a cross build, to which this machine's Python environments do not matter.
bool is_cross(const ProfileTarget& target);
// The same as general_target(), except that the active Python environment's profile comes first, once it has
// one.
ProfileTarget active_target();

// Adds what PyTorch needs to the request. The place becomes that of PyTorch's environment, if it has one and
// `keeps_place` is false.
ProfileTarget target_for_torch(ProfileTarget target, const Torch& torch, bool keeps_place = false);

struct Disagreement {
  std::string sentence;
  bool stops_builds = false;  // PyTorch refuses another major version, and only warns of another minor one
};
// Returns one when the target's project asks for another CUDA than PyTorch was built with.
std::optional<Disagreement> project_disagreement(const ProfileTarget& target, const Torch& torch);

// Returns the profile with the settings that the target takes from its project and from the profile in use.
Profile effective_profile(const ProfileTarget& target, Profile profile);

// The settings that outlive a new choice of tools; the defaults where there is no readable profile.
Profile earlier_profile(const ProfileTarget& target);

// Returns the profile whose tools a new choice should keep: the target's own, or for a new environment the
// one that was in force before.
Profile profile_to_follow(const ProfileTarget& target);

// Writes the profile once it has proved usable, and says so if a person's own file had to make way.
ResolvedProfile adopt_profile(const ProfileTarget& target, const Profile& profile, const Notify& notify);

// Resolves the effective profile.
ResolvedProfile resolve_target(const ProfileTarget& target, const Profile& profile, const Notify& notify);

}  // namespace cukit
