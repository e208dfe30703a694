#pragma once

#include <optional>
#include <string>

#include "compat/log_text.hpp"
#include "detect/inventory.hpp"
#include "doctor/cure.hpp"

namespace cukit {

// What is known of the machine on which a build failed.
struct Situation {
  std::optional<Version> cuda;
  bool on_jetson = false;
  bool on_windows = false;
  // These are known only for a log from this machine.
  std::optional<Inventory> machine;
  std::optional<Toolkit> toolkit;
  std::optional<Toolkit> profile_toolkit;  // set when the build ran under a profile
};

struct Remedy {
  std::string
      advice;  // the command that cukit offers, or why it has none; empty when one would change nothing
  std::optional<Cure> cure;
};

Remedy remedy_for(const Captures& needs, const Situation& situation);

}  // namespace cukit
