#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compat/log_text.hpp"

namespace cukit {

struct Finding {
  std::string id;
  std::string cause;
  std::string fix;
  std::string evidence;  // the line of the log that shows it
};

// The set-up faults behind a build's or a program's output (config/diagnoses.toml), root cause first.
// An ordinary error in the user's code gives none. `known` fills in what the log may not say, such as "cuda".
std::vector<Finding> diagnose(std::string_view log, const Captures& known = {});

}  // namespace cukit
