#pragma once

#include <optional>
#include <string>

#include "base/version.hpp"
#include "os/types.hpp"

namespace cukit {

// What cukit has chosen for a project that does not say. It is kept among the profiles, outside the project.
struct FolderChoice {
  Path folder;
  std::optional<Version> cuda;  // without one, the folder uses the profile in use
  std::string host;             // "gcc@13"; empty for the profile's
  Strings components;           // those that its builds have used
  std::string why;

  bool names_tools() const { return cuda || !host.empty(); }
  bool operator==(const FolderChoice&) const = default;
};

// Whether the folder is the top of something to build. The home folder never is.
bool is_project_folder(const Path& folder);

// The choice for the current folder, or for the nearest project above it that has one. Where there is none,
// only `folder` is set, and may be empty too.
FolderChoice kept_choice();

void keep_choice(const FolderChoice& choice);

struct VersionFile {
  Path file;
  Version cuda;
};

// The nearest .cuda-version in the current folder or above it. Throws an Error if it holds no version.
std::optional<VersionFile> find_version_file();

}  // namespace cukit
