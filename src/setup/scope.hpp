#pragma once

#include <optional>

#include "setup/project/folder_choice.hpp"
#include "setup/project/project.hpp"
#include "setup/python/cuda_packages.hpp"
#include "setup/python/python.hpp"
#include "setup/resolve.hpp"
#include "setup/tool_request.hpp"

namespace cukit {

// The profile that is in force here, whether or not its file exists yet.
struct ProfileScope {
  ProfilePlace place;
  std::optional<Project> project;  // unless CUKIT_PROFILE overrules it
  ToolRequest stated;              // by the project's cukit.toml or .cuda-version
  Path stated_in;                  // the file that names the release
  ToolRequest request;             // the same, over cukit's choice for the folder or what PyTorch needs
  bool is_users_file = false;      // CUKIT_PROFILE gave a path, and cukit never writes there
  // The profile of a Python environment or of a folder chooses the tools, and takes its other settings from
  // the profile in use.
  bool is_for_environment = false;
  bool is_for_folder = false;
};

ProfileScope named_scope(const std::string& name);
// Follows CUKIT_PROFILE, else a project's cukit.toml or .cuda-version, else the folder's choice, else the
// profile in use.
ProfileScope general_scope(const FolderChoice& choice = kept_choice());
// Says whether the profile is for a cross build, to which this machine's Python environments do not matter.
bool is_cross(const ProfileScope& scope);
// The same as general_scope(), except that the active Python environment's profile comes first, once it has
// one.
ProfileScope active_scope();
// The same for a given scope, and the environment that the command will work in.
ProfileScope scope_in_environment(ProfileScope scope, const Strings& command);

// Adds what PyTorch needs to the request. The place becomes that of PyTorch's environment, if it has one and
// `keeps_place` is false.
ProfileScope scope_for_torch(ProfileScope scope, const Torch& torch, bool keeps_place = false);
// The same for the packages of a Python without PyTorch. Throws an Error if the project asks for another
// major version than they do.
ProfileScope scope_for_packages(ProfileScope scope, const PythonFolders& python, const CudaPackages& packages,
                                bool keeps_place);

struct Disagreement {
  std::string sentence;
  bool stops_builds = false;  // PyTorch refuses another major version, and only warns of another minor one
};
// Returns one when the scope's project asks for another CUDA than PyTorch was built with.
std::optional<Disagreement> project_disagreement(const ProfileScope& scope, const Torch& torch);

// Returns the profile with the settings that the scope takes from its project and from the profile in use.
Profile effective_profile(const ProfileScope& scope, Profile profile);

// The settings that outlive a new choice of tools; the defaults where there is no readable profile.
Profile earlier_profile(const ProfileScope& scope);

// Returns the profile whose tools a new choice should keep: the scope's own, or for a new environment or
// folder the one that was in force before.
Profile profile_to_follow(const ProfileScope& scope);

// Writes the profile once it has proved usable, and says so if a person's own file had to make way.
ResolvedProfile adopt_profile(const ProfileScope& scope, const Profile& profile, const Notify& notify);

// Resolves the effective profile.
ResolvedProfile resolve_scope(const ProfileScope& scope, const Profile& profile, const Notify& notify);

}  // namespace cukit
