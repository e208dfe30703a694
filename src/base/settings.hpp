#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/types.hpp"

namespace cukit {

// A variable such as CUKIT_CACHE_DIR, or else its key in the user's settings.toml, spelled as the variable
// would be: a boolean is 1 or 0, a list is joined as PATH is, a table is lines of NAME=VALUE, and a path is
// absolute. The file is read once, and a mistake in it throws an Error. A new variable needs a row in
// settings.cpp and in docs/settings.md.
std::optional<std::string> setting(std::string_view variable);

// For a message about its value: the variable if that is set, or else its key and the file.
std::string setting_name(std::string_view variable);

// A sentence for each variable that is named like one of cukit's and is none.
Strings unknown_variables();

// Throws the Error for a mistake in the file, if it has one.
void require_valid_settings();

// Whether a setting such as CUKIT_OFFLINE is anything but 0, off, no or false.
bool switch_is_on(std::string_view variable);
// Whether it is one of those four.
bool switch_is_off(std::string_view variable);

}  // namespace cukit
