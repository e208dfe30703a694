#pragma once

#include <chrono>
#include <memory>
#include <thread>

#include "os/files.hpp"

namespace cukit {

// A process that has given no sign of life for this long is taken to be suspended, as by Ctrl-Z.
constexpr std::chrono::seconds kSuspendedAfter(10);

// A lock between processes that passes over a suspended holder. Two may then hold it at once, so it is for
// saving work and sharing processors, and never for keeping a file whole. It throws as os::FileLock does.
class Lease {
 public:
  // Gives null while another holds it.
  static std::unique_ptr<Lease> try_take(const Path& file);
  static std::unique_ptr<Lease> take(const Path& file);
  static bool is_free(const Path& file);

  Lease(os::FileLock lock, Path file);

 private:
  os::FileLock lock_;
  std::jthread renewer_;
};

}  // namespace cukit
