#pragma once

#include "cli/command.hpp"

// Tab completion for each shell, made from the commands' descriptions. Where a description offers no words,
// the shell completes file names.
namespace cukit::cli {

std::string bash_completion(const std::vector<Command>& commands);
std::string zsh_completion(const std::vector<Command>& commands);
std::string fish_completion(const std::vector<Command>& commands);
std::string powershell_completion(const std::vector<Command>& commands);

}  // namespace cukit::cli
