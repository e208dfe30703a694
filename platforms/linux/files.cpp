#include "os/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "descriptor.hpp"
#include "os/interrupt.hpp"

namespace cukit::os {
namespace {

std::int64_t nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

}  // namespace

std::optional<FileStamp> stamp_of(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStamp{.size = status.st_size,
                   .modified_ns = nanoseconds(status.st_mtim),
                   .changed_ns = nanoseconds(status.st_ctim),
                   .identity = status.st_ino,
                   .is_folder = S_ISDIR(status.st_mode)};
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
  if (errno == EWOULDBLOCK) return std::nullopt;
  throw Error(formatted("cannot lock {}: {}", file, system_reason()),
              "make that folder writable, or set CUKIT_HOME to one that is");
}

FileLock FileLock::acquire(const Path& file) {
  // A blocking flock would miss an interrupt that another thread receives.
  while (true) {
    if (std::optional<FileLock> lock = try_acquire(file)) return *std::move(lock);
    sleep_for(std::chrono::milliseconds(15));
  }
}

FileLock::~FileLock() {
  if (handle_ == kNone) return;
  // Closing is not enough while a child that is being started still has a copy of the descriptor.
  flock(static_cast<int>(handle_), LOCK_UN);
  close(static_cast<int>(handle_));
}

}  // namespace cukit::os
