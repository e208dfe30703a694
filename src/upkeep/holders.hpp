#pragma once

#include <chrono>
#include <map>
#include <string>

#include "os/types.hpp"

// Finds what still needs each install: profiles, projects, Python environments, build folders and programs.
namespace cukit {

// cukit cannot find build folders, so what one has used within this time counts as needed.
inline constexpr std::chrono::days kRecentUse(30);

struct Holders {
  std::map<Path, std::string> reasons;  // by the install's real path
  Paths abandoned_profiles;             // those of projects and environments that are gone
};

Holders find_holders();

// Goes by the record of its use, or else by the time of the file.
bool is_recently_used(const Path& file);

}  // namespace cukit
