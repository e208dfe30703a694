#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "compat/diagnose.hpp"
#include "detect/inventory.hpp"
#include "doctor/cure.hpp"

namespace cukit {

// What the caller knows of where a log was made.
struct LogOrigin {
  bool here = false;                       // otherwise the paths in the log decide
  std::optional<Toolkit> profile_toolkit;  // set when the build ran under a profile
};

struct ExplainedFinding : Finding {
  std::optional<Cure>
      cure;  // set when another component, release or compiler cures it, and cukit can get that
};

// The set-up faults behind a log, root cause first. The versions in the log decide between causes that print
// the same line, and then this machine does, if the log is from here. The fix of a finding with a cure names
// the command that carries it out.
std::vector<ExplainedFinding> explain(std::string_view log, const LogOrigin& origin = {});

}  // namespace cukit
