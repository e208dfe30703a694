#pragma once

#include <chrono>
#include <optional>

#include "os/types.hpp"

// Records of what has been used, for `cukit list` and `cukit prune`. Failing to write one is no error.
namespace cukit {

struct Use {
  Path path;
  Paths users;  // the projects, folders or Python environments for which it was used
  std::chrono::duration<double> age{};
};

void record_use(const Path& path, const Path& user = {});
std::optional<Use> last_use(const Path& path);
std::vector<Use> all_uses();

// Removes the records of paths that are gone.
void forget_absent_uses();

// The installs that a tool or folder lies in, or that the linked toolkit around it is made of.
Paths installs_behind(const Path& path);

}  // namespace cukit
