#pragma once

#include <optional>

#include "base/console.hpp"
#include "profile/toolchain.hpp"
#include "setup/acquire.hpp"
#include "setup/project/folder_choice.hpp"
#include "setup/resolve.hpp"
#include "setup/tool_request.hpp"

// The toolchain in force is that of CUKIT_PROFILE (which a --profile flag sets), else of the Python
// environment, else of the project or folder, else the user's default. Only what takes Prompts can download
// or ask a question.
namespace cukit {

// Makes the default profile if there is none, and notices tools that have moved or changed.
// Throws an Error with ExitCode::NoToolchain when nothing works.
Toolchain active_toolchain(const Notify& notify);

// The same, with the profile behind it.
ResolvedProfile active_profile(const Notify& notify);

// Returns the profile for a build tool's command. If that will work in a Python environment with PyTorch,
// the environment gets a profile that suits it.
ResolvedProfile profile_for_command(const Strings& command, const FolderChoice& choice,
                                    const Prompts& prompts);

// Writes a copy of the active profile with the requested tools, for CUKIT_PROFILE to name.
Path one_off_profile(const ToolRequest& flags, const Prompts& prompts);

// Like active_toolchain(), but nothing when a profile would have to be made.
std::optional<Toolchain> existing_toolchain(const Notify& notify);

// The existing toolchain if it has this nvcc. A broken profile gives nothing, so that it cannot stop a build
// that names its own nvcc. Unless the command or CUKIT_PROFILE names a host compiler, it has the one that
// nvcc would take from PATH, if that works.
std::optional<Toolchain> toolchain_with(const Path& nvcc, bool names_host, const Notify& notify);

// Chooses the active profile's toolkit and host compiler afresh.
void reconfigure(const Notify& notify);

}  // namespace cukit
