#pragma once

#include "cli/command.hpp"

// The reference to every command, made from their descriptions.
namespace cukit::cli {

std::string man_page(const std::vector<Command>& commands);
std::string markdown_manual(const std::vector<Command>& commands);

}  // namespace cukit::cli
