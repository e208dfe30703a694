#pragma once

#include <functional>
#include <optional>

#include "setup/acquire.hpp"
#include "setup/resolve.hpp"
#include "setup/tool_request.hpp"

// `cukit setup` chooses the tools, installs what is missing, proves the result and writes the profile.
namespace cukit {

struct SetupOptions {
  ToolRequest request;  // what the flags ask for, but for --arch
  std::optional<Strings> architectures;
  std::optional<Version> glibc;
  std::optional<std::string> name;
  bool for_python = false;
  std::optional<Path> python;
  bool dry_run = false;
};

// What decides whether the tools of the earlier profile stay, and whether the new ones may change later.
struct SetupFacts {
  bool names_tools = false;
  bool names_architectures = false;
  bool adds_components = false;
  bool matches_torch = false;
  bool has_own_profile = false;  // the Python environment or the folder has one
  bool is_cross = false;
  bool earlier_was_named = false;
};

// A request that only adds to a profile keeps its tools where they suit.
bool keeps_tools(const SetupFacts& facts);

// Whether cukit may choose again when the tools stop working. Such a choice knows nothing of today's flags
// or of PyTorch, so it must not be able to undo them.
bool stays_automatic(const SetupFacts& facts, bool toolkit_changed, bool is_forced);

struct SetupResult {
  std::optional<ResolvedProfile> profile;  // absent when a dry run stops at a download
  std::vector<InstallPlan> downloads;      // what that dry run would fetch
  std::optional<Path> python;              // or its environment, if the profile was made to suit one
  Choice choice;
  Strings notes;  // what changed, and what else the user should know
  std::string next_command;
};

SetupResult set_up(const SetupOptions& options, const Prompts& prompts);

}  // namespace cukit
