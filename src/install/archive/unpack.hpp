#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/byte_streams.hpp"

namespace cukit {

// A symbolic link still to be made.
struct Link {
  std::string path;
  std::string target;

  bool operator==(const Link&) const = default;
};

// Where an archive's entry goes in the install, or nothing to leave it out.
using Placement = std::function<std::optional<std::string>(const std::string& entry_path)>;

struct UnpackLimits {
  std::uint64_t bytes = 0;
  std::uint64_t entries = 0;
};

// The path with / between plain names; nothing when it is absolute or has "..".
std::optional<std::string> confined_path(std::string_view path);

// Writes the files of a .conda, .whl, .vsix, .nupkg, .zip or tar archive into an empty folder. Symbolic links
// are only returned, so no entry can be written through one. Throws BadArchive.
std::vector<Link> unpack(const ByteSource& bytes, const std::string& archive_name, const Path& folder,
                         const Placement& place, UnpackLimits limits);

}  // namespace cukit
