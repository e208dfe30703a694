#pragma once

#include <optional>
#include <vector>

#include "cli/command.hpp"
#include "compat/choice.hpp"
#include "install/install.hpp"
#include "os/types.hpp"
#include "setup/acquire.hpp"
#include "setup/project/project.hpp"

namespace cukit::cli {

// The folder of each request, in order. What the store lacks is shown with its size and licence, asked
// about once unless `yes`, and installed with progress on stderr. Throws an Error when the user declines,
// or when there is no terminal to ask at.
Paths ensure_installed(const std::vector<InstallRequest>& requests, bool yes);

inline Path ensure_installed(const InstallRequest& request, bool yes) {
  return ensure_installed(std::vector{request}, yes).front();
}

// The steps of those, for the commands that stop between them.

Paths install_plans(const std::vector<InstallPlan>& plans, const std::optional<std::string>& mirror,
                    bool yes);
// Installs after asking at a terminal, or at once if `yes`.
Prompts install_prompts(bool yes, const std::optional<std::string>& mirror = {});

// Shows sizes and licences on stderr, and throws unless the user agrees.
void agree_to_download(const std::vector<InstallPlan>& plans, bool yes);

// Runs the choice's installer of Visual Studio if the user agrees, and returns whether it ran.
bool offer_toolset(const Choice& choice, bool yes);

// --source, --mirror and --platform.
std::vector<Option> source_options();
SourceChoice source_choice(const Arguments& arguments);

}  // namespace cukit::cli
