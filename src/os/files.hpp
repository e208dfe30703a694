#pragma once

#include <cstdint>
#include <optional>
#include <system_error>
#include <utility>

#include "os/interrupt.hpp"
#include "os/types.hpp"

namespace cukit::os {

enum class FileType { Regular, Folder, Link, Special };

// What changes when a file does. Times count from the Unix epoch.
struct FileStamp {
  std::int64_t size = 0;
  std::int64_t modified_ns = 0;
  std::int64_t changed_ns = 0;  // set by the system alone, so a restored modification time still shows
  std::uint64_t identity = 0;   // device and inode, or file index
  FileType type = FileType::Regular;
  // Disk images can repeat each other's stamps, so theirs hold only within one mount, which this names.
  std::uint64_t mount = 0;
  bool is_reliable = true;  // false on a disk that may change a file and keep its stamp

  bool operator==(const FileStamp&) const = default;
};

// Follows links; nothing when there is no such file.
std::optional<FileStamp> stamp_of(const Path& path);

// The same for a link itself.
std::optional<FileStamp> link_stamp_of(const Path& path);

bool is_executable(const Path& file);
// Sets the modification time to now, also of a file that belongs to another user but may be written.
void touch(const Path& file);

// Makes a folder that only this user can enter; an existing one is an error.
std::error_code make_private_folder(const Path& folder);

// An exclusive lock between processes and between threads. It ends with its owner, even after kill -9.
// The file and its folder are made when missing; both functions throw an Error when they cannot be.
class FileLock {
 public:
  // Gives nothing once `patience` is over, and throws after Ctrl-C.
  static std::optional<FileLock> acquire(const Path& file, std::chrono::milliseconds patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (true) {
      std::optional<FileLock> lock = try_acquire(file);
      if (lock || std::chrono::steady_clock::now() > deadline) return lock;
      sleep_for(std::chrono::milliseconds(2));
    }
  }
  // Nothing while another holds it.
  static std::optional<FileLock> try_acquire(const Path& file);

  FileLock(FileLock&& other) noexcept
      : handle_(std::exchange(other.handle_, kNone)), marker_(std::move(other.marker_)) {}
  FileLock& operator=(FileLock&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(marker_, other.marker_);
    return *this;
  }
  ~FileLock();

 private:
  static constexpr std::intptr_t kNone = -1;
  explicit FileLock(std::intptr_t handle, Path marker = {}) : handle_(handle), marker_(std::move(marker)) {}

  std::intptr_t handle_;
  Path marker_;  // stands for the lock on a disk that has none
};

}  // namespace cukit::os
