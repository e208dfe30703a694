#pragma once

#include "cli/command.hpp"

namespace cukit::cli {

// Reads the words after a command's name. Throws a usage Error; `title` is "cukit profile show" or the like.
Arguments parse_arguments(const Command& command, const std::string& title, Strings words);

}  // namespace cukit::cli
