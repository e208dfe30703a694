#pragma once

#include "profile/exports.hpp"

// A shell keeps, in one variable, what cukit has changed in it, so that a later command can take that back.
namespace cukit {

// Returns the record of what the exports would change in this process.
std::string undo_record(const Exports& exports);

// Takes back, in this process, the changes that the variable records, and unsets it. Whatever the user has
// changed since then stays. Returns what a shell must do to follow.
os::EnvironmentChanges undo_recorded_changes(const std::string& variable);

}  // namespace cukit
