#pragma once

#include "cli/command.hpp"

namespace cukit::cli {

std::string program_help(const std::vector<Command>& commands);
// `title` is "cukit profile show" or the like.
std::string command_help(const Command& command, const std::string& title);
// The title with all that may follow it: "cukit run [OPTIONS] FILE... [-- ARGS...]".
std::string usage_line(const Command& command, const std::string& title);

}  // namespace cukit::cli
