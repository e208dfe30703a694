#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "compat/choice.hpp"
#include "install/install.hpp"
#include "profile/profile.hpp"

// From what the user or a project asks for to a pair of tools, or to what must be installed first.
namespace cukit {

struct ToolRequest {
  std::string cuda;  // as --cuda takes it; empty for any
  std::string host;  // as --host takes it; empty for any
  Strings components;
  Strings architectures;  // "sm_90": the toolkit must be able to compile for them
  bool allow_unsupported = false;
  SourceChoice from;   // for what has to be installed
  Path site_packages;  // of a Python environment, whose NVIDIA wheels may supply components
  // The platform of a cross build, or empty for this machine. When unset, an earlier profile's is kept.
  std::optional<std::string> target;
};

// One request from several, the strongest first: each choice goes to the first layer that makes it, and the
// components add up.
ToolRequest layered(std::initializer_list<ToolRequest> layers);

// Those of the components that the toolkit lacks.
Strings missing_components(const Toolkit& toolkit, Strings components);

// The component or architecture that the toolkit lacks, as a sentence; empty when it lacks none.
std::string toolkit_shortfall(const Toolkit& toolkit, const ToolRequest& request);

// Says whether the profile's tools are there and are what the request asks for.
bool satisfies(const Profile& profile, const ToolRequest& request);

// Returns the request's components, less those that its wheels supply for this release.
Strings components_to_install(const ToolRequest& request, const Version& cuda);

Choice choose_tools(const ToolRequest& request, const Notify& notify);

// Returns the choice for a request that no toolkit here meets. The shortfalls say why those here do not.
Choice lacking_toolkit(const ToolRequest& request, const Strings& shortfalls);

// Like choose_tools(), but keeps each tool of the earlier profile that the request allows, if they work.
Choice choose_keeping(ToolRequest request, const Profile& earlier, const Notify& notify);

// For a Choice without a pair.
Error no_pair_error(const Choice& choice);
// Empty when no install could help.
std::vector<InstallRequest> installs_for(const ToolRequest& request, const Choice& choice);

// The earlier profile's other settings, with this pair for its tools.
Profile profile_with_pair(Profile earlier, const JudgedPair& pair);

}  // namespace cukit
