#include "os/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "descriptor.hpp"
#include "os/system.hpp"

namespace cukit::os {
namespace {

// A link names the holder of a lock, since making one is atomic on every disk. Returns errno's value.
int take_marker(const Path& marker) {
  std::error_code problem;
  if (const Path holder = fs::read_symlink(marker, problem); !problem && has_ended(holder.string())) {
    // Another process may replace it meanwhile, so it is moved aside and looked at again.
    const Path aside = marker.string() + random_name();
    fs::rename(marker, aside, problem);
    if (!problem && fs::read_symlink(aside, problem) != holder) fs::rename(aside, marker, problem);
    fs::remove(aside, problem);
  }
  if (symlink(process_identity().c_str(), marker.c_str()) == 0) return 0;
  return errno == EEXIST ? EWOULDBLOCK : errno;
}

}  // namespace

void touch(const Path& file) {
  // Only its owner may name the time. Otherwise a network disk uses its server's clock.
  std::error_code problem;
  fs::last_write_time(file, fs::file_time_type::clock::now(), problem);
  if (problem) utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
}

bool is_executable(const Path& file) {
  struct stat status{};
  return stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(file.c_str(), X_OK) == 0;
}

std::error_code make_private_folder(const Path& folder) {
  return {mkdir(folder.c_str(), S_IRWXU) == 0 ? 0 : errno, std::generic_category()};
}

std::optional<FileLock> FileLock::try_acquire(const Path& file) {
  std::error_code ignored;
  fs::create_directories(file.parent_path(), ignored);
  Descriptor descriptor(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (descriptor.is_open() && flock(descriptor.get(), LOCK_EX | LOCK_NB) == 0) {
    return FileLock(descriptor.release());
  }
  int problem = errno;
  // Lustre and NFS can be mounted without locks.
  if (descriptor.is_open() && problem != EWOULDBLOCK) {
    Path marker = file.string() + ".held";
    problem = take_marker(marker);
    if (problem == 0) return FileLock(descriptor.release(), std::move(marker));
  }
  if (problem == EWOULDBLOCK) return std::nullopt;
  throw Error(formatted("cannot lock {}: {}", file, system_reason(problem)),
              "make that folder writable, or set CUKIT_HOME to one that is");
}

FileLock::~FileLock() {
  if (handle_ == kNone) return;
  if (!marker_.empty()) unlink(marker_.c_str());
  // Closing is not enough while a child that is being started still has a copy of the descriptor.
  flock(static_cast<int>(handle_), LOCK_UN);
  close(static_cast<int>(handle_));
}

}  // namespace cukit::os
