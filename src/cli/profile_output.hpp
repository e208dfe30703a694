#pragma once

#include "cli/command.hpp"
#include "cli/json_output.hpp"
#include "compat/choice.hpp"
#include "setup/resolve.hpp"

// What the commands about profiles share.
namespace cukit::cli {

Option profile_option();
Option allow_unsupported_option();
Option architectures_option();

// Returns nothing without --arch, and an empty list for `--arch none`.
std::optional<Strings> requested_architectures(const Arguments& arguments);

// The profile of --profile, else the active one.
ResolvedProfile requested_profile(const Arguments& arguments);

// The same as `cukit exec` would get here without installing, which heeds the Python environment's PyTorch.
ResolvedProfile profile_for_shell(const Arguments& arguments);

// Asks whether to force the choice's unsupported pair; without a terminal the answer is no.
bool consents_to_force(const Choice& choice);

void print_choice(const Choice& choice);
void print_profile(const ResolvedProfile& resolved);
// Says how to switch to a profile that was just written, unless it is the one in use.
void print_how_to_use(const std::string& name);
Json profile_json(const ResolvedProfile& resolved);

}  // namespace cukit::cli
