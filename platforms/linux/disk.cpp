#include "os/disk.hpp"

#include <fcntl.h>

#include <cstdio>

namespace cukit::os {

void rename(const Path& from, const Path& to, std::error_code& problem) { fs::rename(from, to, problem); }

bool exchange(const Path& one, const Path& other) {
  return renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) == 0;
}

std::error_code copy_with_time(const Path& from, const Path& to) {
  std::error_code problem;
  if (fs::copy_file(from, to, problem)) fs::last_write_time(to, fs::last_write_time(from, problem), problem);
  return problem;
}

std::error_code link_folder(const Path& link, const Path& target) {
  std::error_code problem;
  fs::create_directory_symlink(target, link, problem);
  return problem;
}

bool stamps_every_change(const Path& /*folder*/) { return true; }

}  // namespace cukit::os
