#pragma once

#include <set>
#include <string>
#include <variant>

#include "cache/dependencies/dependencies.hpp"

// Finds the names of headers that a preprocessor may have looked for. It evaluates no condition, so it finds
// too many rather than too few.
namespace cukit {

struct SoughtHeader {
  std::string name;
  bool is_quoted = false;
  bool is_probed = false;  // by __has_include, which leaves no trace in the output
  std::size_t text = 0;    // the index of the text that names it

  auto operator<=>(const SoughtHeader&) const = default;
};

struct SoughtHeaders {
  std::set<SoughtHeader> names;
  // An #include takes its name from a macro that may expand to "name", which is sought in more places.
  bool computes_quoted_name = false;
};

// `texts` are all that one preprocessor read, with its -D options written as #define.
std::variant<SoughtHeaders, Uncacheable> header_names_in(const Strings& texts);

// The files of cl.exe's `#line 1 "file"` markers, in order and with their bytes as they are.
Strings files_entered(std::string_view preprocessed);

// Whether the text holds a string such as __DATE__, __TIME__ or __TIMESTAMP__ expands to.
bool holds_date_or_time(std::string_view preprocessed);

}  // namespace cukit
