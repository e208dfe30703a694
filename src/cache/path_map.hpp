#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/types.hpp"

namespace cukit {

// A folder whose place must not matter: a checkout, a toolkit, a Python environment.
struct Root {
  std::string name;    // "base", "cuda"
  std::string folder;  // absolute, with no final slash; a folder with two spellings is two roots of one name
  // What the output has in place of the folder and its slash; nothing if it has the real path.
  std::optional<std::string> shown;

  // Whether that is a full path, which a program may take for the real one.
  bool has_stand_in() const { return shown && shown->starts_with('/'); }
};

// The root of the user's own files.
inline constexpr std::string_view kBaseRoot = "base";

// Turns paths below the roots into a stable form, which is the same on every machine, and back.
class PathMap {
 public:
  PathMap() = default;
  explicit PathMap(std::vector<Root> roots);

  bool empty() const { return roots_.empty(); }
  // The longest folder comes first, so a root within another wins.
  const std::vector<Root>& roots() const { return roots_; }

  // The same roots, with each folder as it is written in a rule for make.
  PathMap as_in_make_rules() const;

  // Both take any text that holds paths.
  std::string stable(std::string_view text) const;
  std::string real(std::string_view text) const;
  // The value of a macro stays as it is, since it is the user's text and may reach the output.
  Strings stable_arguments(Strings words) const;

  // The names of the roots whose folders the text holds, in letters or as the numbers that PTX makes of a
  // string.
  Strings named_in(std::string_view text) const;

 private:
  std::vector<Root> given_;  // as they were given, so that the first spelling of a root is the one restored
  std::vector<Root> roots_;
};

}  // namespace cukit
