#pragma once

#include <string_view>

#include "base/toml.hpp"

namespace cukit {

// A file of config/, as it was when cukit was built.
std::string_view embedded_file(std::string_view name);

// The names of the built-in files that start so, such as "diagnoses/".
Strings embedded_files_under(std::string_view folder);

// config/NAME.toml, with the user's own config/NAME.toml from the settings folder laid over it: tables
// merge by key, the user's [[rows]] come before the built-in ones, and other values are replaced.
toml::table load_facts(std::string_view name);

// Changes whenever one of the user's overlays does.
std::string overlays_key();

}  // namespace cukit
