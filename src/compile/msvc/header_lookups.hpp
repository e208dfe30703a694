#pragma once

#include <functional>

#include "cache/dependencies/dependencies.hpp"

// Windows cannot show which files a program opens, so this works out what cl.exe depended on. Its line
// markers name the files that it read, and those name every header that it may have sought, in any of its
// folders.
namespace cukit {

// One run of `cl -E`.
struct Preprocessing {
  Strings options;
  Path source;
  std::string text;
  std::function<std::optional<std::string>()> run_again;
};

// `began_ns` is a time before any of the runs. A file that may have changed since then counts only if the
// runs give the same text again, now that its state is on record.
Observation dependencies_of(const std::vector<Preprocessing>& runs, const Context& context,
                            const Path& scratch, std::int64_t began_ns);

}  // namespace cukit
