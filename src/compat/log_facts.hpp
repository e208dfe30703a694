#pragma once

#include <string_view>

#include "compat/log_text.hpp"

// What cukit's tables say of the things that a log names. config/diagnoses.toml lists the values.
namespace cukit {

// Looks up {it}, the subject of a phrase such as "header". `lines` are the message and the line below it.
void derive_from_names(Captures& values, std::string_view phrase, std::string_view lines);

// Looks up {arch}, {ptx} and {cuda}.
void derive_from_releases(Captures& values);

// The numbers of the architectures that the commands in a log ask for, as in "50 86".
std::string architectures_asked_in(std::string_view log);

}  // namespace cukit
