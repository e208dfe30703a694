#pragma once

#include "base/console.hpp"
#include "profile/exports.hpp"

// At each prompt, `cukit hook` gives a shell the toolchain of the project that it is in.
namespace cukit {

// The undo records of the hook and of `cukit env`. The hook's changes lie on top.
inline constexpr const char* kHookRecord = "_CUKIT_HOOK";
inline constexpr const char* kEnvRecord = "_CUKIT_ENV";

// Returns what the shell must change, which at most prompts is nothing. It downloads nothing, starts no
// Python, and tells of a project that cannot be served only once.
Exports changes_at_prompt(const Notify& notify);

}  // namespace cukit
