#pragma once

#include "cli/command.hpp"

namespace cukit::cli {

std::string program_help(const std::vector<Command>& commands);
// `title` is "cukit profile show" or the like.
std::string command_help(const Command& command, const std::string& title);
// The operands and options, each as its spelling and its meaning.
std::vector<Strings> argument_terms(const Command& command);
// The title with all that may follow it: "cukit run [OPTIONS] FILE... [-- ARGS...]".
std::string usage_line(const Command& command, const std::string& title);

}  // namespace cukit::cli
