#pragma once

#include <functional>

#include "setup/tool_request.hpp"

// Gets the tools that a request needs and the machine lacks, as far as the user allows.
namespace cukit {

enum class Installing { Forbidden, LacksConsent, Allowed };

// How to talk to the user. With `notify` alone, nothing is asked or installed.
struct Prompts {
  Notify notify;
  Installing installing = Installing::Forbidden;
  std::string how_to_consent;  // "run this again with --yes"
  // Returns false to stop before the download, as a dry run does.
  std::function<bool(const std::vector<InstallPlan>&)> install;
  std::function<bool(const Choice&)> consents_to_force;
  // Offers to run Microsoft's installer, and returns whether it ran.
  std::function<bool(const Choice&)> add_toolset;
};

// Like choose_keeping(), and installs what that lacks. Without a pair, the result says what stood in the way.
Choice choose_or_install(const ToolRequest& request, const Profile& earlier, const Prompts& prompts);

// The install that the toolkit is, or is made from. Only such a toolkit can get more components.
std::optional<Installed> install_behind(const Toolkit& toolkit);

// Returns the plan that adds the components to that very install. Throws an Error if no source can.
InstallPlan plan_growth(const Installed& installed, const Strings& components);

}  // namespace cukit
