#include "base/lease.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

// A holder keeps touching its lock file. A suspended one keeps its lock but stops touching, and the others
// then lock the same name with a "+" added.
namespace cukit {
namespace {

// Changes `file` to the one that it locked.
std::optional<os::FileLock> lock_past_suspended(Path& file) {
  for (;; file += "+") {
    std::optional<os::FileLock> lock = os::FileLock::try_acquire(file);
    if (lock) os::touch(file);
    if (lock || is_renewed(file) || !is_file(file)) return lock;
  }
}

}  // namespace

bool is_renewed(const Path& file) {
  const auto age = age_of(file);
  return age && std::chrono::abs(*age) < kSuspendedAfter;
}

Lease::Lease(os::FileLock lock, Path file)
    : lock_(std::move(lock)), renewer_([file = std::move(file)](const std::stop_token& stop) {
        while (pause_for(std::chrono::seconds(1), stop)) os::touch(file);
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

std::unique_ptr<Lease> Lease::take_alone(const Path& file, const std::function<void()>& on_wait) {
  std::optional<os::FileLock> lock = os::FileLock::try_acquire(file);
  if (!lock && on_wait) on_wait();
  while (!lock) {
    // The holder may be on a machine with another clock, so only a change of the time counts.
    std::error_code ignored;
    const fs::file_time_type renewed = fs::last_write_time(file, ignored);
    lock = os::FileLock::acquire(file, kSuspendedAfter);
    if (lock || fs::last_write_time(file, ignored) != renewed) continue;
    throw Error(
        formatted("another cukit holds {}, and has done nothing for {} s", file, kSuspendedAfter.count()),
        formatted("resume or end it, and run this again; if it is gone, remove {}*", file));
  }
  return std::make_unique<Lease>(*std::move(lock), file);
}

bool Lease::is_free(const Path& file) {
  Path locked = file;
  return lock_past_suspended(locked).has_value();
}

}  // namespace cukit
