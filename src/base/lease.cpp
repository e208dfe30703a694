#include "base/lease.hpp"

#include "base/parallel.hpp"

// A holder keeps touching its lock file. The lock of one that has stopped doing so is left to it, and a file
// with a longer name takes its place.
namespace cukit {
namespace {

void renew_lease(const Path& file) {
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
}

bool has_lapsed(const Path& file) {
  std::error_code problem;
  const fs::file_time_type renewed = fs::last_write_time(file, problem);
  return !problem && fs::file_time_type::clock::now() - renewed > kSuspendedAfter;
}

// Changes `file` to the one that it locked.
std::optional<os::FileLock> lock_past_suspended(Path& file) {
  for (;; file += "+") {
    std::optional<os::FileLock> lock = os::FileLock::try_acquire(file);
    if (lock) renew_lease(file);
    if (lock || !has_lapsed(file)) return lock;
  }
}

}  // namespace

Lease::Lease(os::FileLock lock, Path file)
    : lock_(std::move(lock)), renewer_([file = std::move(file)](const std::stop_token& stop) {
        while (pause_for(std::chrono::seconds(1), stop)) renew_lease(file);
      }) {}

std::unique_ptr<Lease> Lease::try_take(const Path& file) {
  Path locked = file;
  std::optional<os::FileLock> lock = lock_past_suspended(locked);
  return lock ? std::make_unique<Lease>(*std::move(lock), locked) : nullptr;
}

std::unique_ptr<Lease> Lease::take(const Path& file) {
  while (true) {
    if (std::unique_ptr<Lease> lease = try_take(file)) return lease;
    os::sleep_for(std::chrono::milliseconds(15));
  }
}

bool Lease::is_free(const Path& file) {
  Path locked = file;
  return lock_past_suspended(locked).has_value();
}

}  // namespace cukit
