#pragma once

#include <system_error>

#include "os/types.hpp"

namespace cukit::os {

// These do as fs::rename does. On Windows they keep trying for a few seconds while a virus scanner, an
// indexer or a reader holds the file.
void rename(const Path& from, const Path& to, std::error_code& problem);
inline void rename(const Path& from, const Path& to) {
  std::error_code problem;
  os::rename(from, to, problem);
  if (problem) throw fs::filesystem_error("cannot rename", from, to, problem);
}

// Swaps two folders in one step, so that neither name is ever absent. Returns false where that cannot be
// done.
bool exchange(const Path& one, const Path& other);

// The copy keeps the time of its original, which fs::copy_file does not promise.
std::error_code copy_with_time(const Path& from, const Path& to);

// Makes a symbolic link, or on Windows a junction, which needs no administrator.
std::error_code link_folder(const Path& link, const Path& target);

// Whether every change below the folder shows in a stamp at once, by this machine's clock. On Windows that
// leaves out FAT and network drives.
bool stamps_every_change(const Path& folder);

}  // namespace cukit::os
