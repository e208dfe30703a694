#include "exec/unknown_name.hpp"

#include <array>

#include "base/text.hpp"

namespace cukit {
namespace {

// How nvcc, GCC and Clang say it.
constexpr std::array kUnknownNameWordings = {
    "is undefined",       "has no member",   "not declared",          "not been declared", "does not name a",
    "is not a member of", "no member named", "undeclared identifier", "unknown type name"};

}  // namespace

std::string unknown_name(std::string_view line) {
  const std::size_t error = line.find("error");
  if (error == std::string::npos || std::ranges::none_of(kUnknownNameWordings, [&](const char* wording) {
        return contains(line, wording);
      }))
    return "";
  const std::string_view said = line.substr(error, line.find("; did you", error) - error);
  const Strings pieces = split(replace_all(replace_all(said, "‘", "'"), "’", "'"), "'\"");
  if (pieces.size() < 2) return "";
  if (pieces.size() < 4) return pieces[1];
  for (const char* const scope : {"std", "thrust"}) {
    if (pieces[1] == scope || pieces[3] == scope)
      return formatted("{}::{}", scope, pieces[pieces[1] == scope ? 3 : 1]);
  }
  return "";
}

}  // namespace cukit
