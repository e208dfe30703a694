#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cukit {

struct HeaderName {
  std::string name;
  bool quoted = false;

  bool operator==(const HeaderName&) const = default;
};

// What a source file may ask of the file system, whichever of its conditions hold.
struct IncludeScan {
  std::vector<HeaderName> included;
  // Names that __has_include may test, or that a macro may hand to #include.
  std::vector<HeaderName> mentioned;
  // Those of #include_next, whose search goes on past the first match. An empty name stands for any.
  std::vector<std::string> continued;
  bool has_computed_include = false;
  bool tests_for_headers = false;
  // Something whose result the files' contents do not settle, such as "__TIME__"; empty if there is none.
  std::string unpredictable;
};

IncludeScan scan_includes(std::string_view source);

}  // namespace cukit
