#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/types.hpp"

// Changes the C++ standard of a failed command, for nvcc, GCC and Clang alike.
namespace cukit {

// Whether the arguments name a standard before C++17.
bool names_old_standard(const Strings& arguments);

// "c++17", if the messages say that a header needs that standard and the arguments name an older one.
std::optional<std::string> standard_to_raise_to(const Strings& arguments, std::string_view messages);

// Raises the standard in that case. Where the arguments name none, and the code was written when compilers
// took an earlier one by default, it adds `older`. Returns a phrase for the build's note, or nothing.
std::string repair_standard(Strings& arguments, std::string_view messages, const std::string& older);

}  // namespace cukit
