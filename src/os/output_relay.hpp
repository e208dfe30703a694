#pragma once

#include <functional>
#include <string_view>

#include "os/process.hpp"

namespace cukit::os {

// At most this much of the end of a command's output is kept.
inline constexpr std::size_t kKeptOutput = 8 << 20;

struct Relayed {
  int exit_code = 0;
  std::string output;      // after a failure, the end of what it printed
  bool had_input = false;  // a file or a pipe held something for it, which a second run would not get
};

// The command keeps the input, the terminal and the signals, and its output passes unchanged. If a signal
// ends it, the same signal ends this process. Where both streams are one terminal, `status_text` is asked
// every second for a line to show below the cursor; that needs Linux.
Relayed run_with_relay(const Command& command, const std::function<std::string()>& status_text);

}  // namespace cukit::os
