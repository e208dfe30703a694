#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <thread>

#include "os/files.hpp"

namespace cukit {

// A process that has given no sign of life for this long is taken to be suspended, as by Ctrl-Z.
constexpr std::chrono::seconds kSuspendedAfter(10);

// Whether the file was touched within that time. Whoever holds a lease or a claim keeps touching its file.
bool is_renewed(const Path& file);

// A lock between processes that never waits long for a suspended holder. take() and try_take() ignore such a
// holder, so two may hold it at once, which does no harm where it only saves work or shares processors. All
// calls throw as os::FileLock does.
class Lease {
 public:
  // Gives null while another holds it.
  static std::unique_ptr<Lease> try_take(const Path& file);
  static std::unique_ptr<Lease> take(const Path& file);
  // For files that two holders would damage. It waits for as long as the holder is at work, and throws an
  // Error for one that is suspended. `on_wait` is called before any wait.
  static std::unique_ptr<Lease> take_alone(const Path& file, const std::function<void()>& on_wait = {});
  static bool is_free(const Path& file);

  Lease(os::FileLock lock, Path file);

 private:
  os::FileLock lock_;
  std::jthread renewer_;
};

}  // namespace cukit
