#pragma once

#include <functional>
#include <string_view>

#include "os/process.hpp"

namespace cukit::os {

// At most this much of the end of a command's output is kept.
inline constexpr std::size_t kKeptOutput = 8 << 20;

// Behaves as replace_process() does: the command keeps the input, the terminal and the signals, its output
// passes unchanged, and this process ends as it ends. If it exits with a failure, `on_failure` first gets the
// end of what it printed.
[[noreturn]] void run_with_relay(const Command& command,
                                 const std::function<void(std::string_view output)>& on_failure);

}  // namespace cukit::os
