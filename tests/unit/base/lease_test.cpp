#include "base/lease.hpp"

#include <gtest/gtest.h>

#include "base/files.hpp"

namespace cukit {
namespace {

void make_lease_old(const Path& file) {
  fs::last_write_time(file, fs::file_time_type::clock::now() - 2 * kSuspendedAfter);
}

TEST(Lease, OnlyOneHolderAtWorkHasIt) {
  const TempDir folder;
  const Path file = folder.path() / "lease";
  write_file(file, "");
  make_lease_old(file);
  std::unique_ptr<Lease> first = Lease::take(file);
  EXPECT_FALSE(Lease::try_take(file));
  first.reset();
  EXPECT_TRUE(Lease::is_free(file));
}

TEST(Lease, ASuspendedHolderIsPassedOverOnce) {
  const TempDir folder;
  const Path file = folder.path() / "lease";
  const std::optional<os::FileLock> suspended = os::FileLock::try_acquire(file);
  EXPECT_FALSE(Lease::is_free(file));
  make_lease_old(file);
  const std::unique_ptr<Lease> second = Lease::try_take(file);
  EXPECT_TRUE(second);
  EXPECT_FALSE(Lease::try_take(file));
}

TEST(Lease, ItsHolderKeepsRenewingIt) {
  const TempDir folder;
  const Path file = folder.path() / "lease";
  const std::unique_ptr<Lease> lease = Lease::take(file);
  make_lease_old(file);
  const fs::file_time_type old = fs::last_write_time(file);
  for (int tries = 0; tries < 1000 && fs::last_write_time(file) == old; ++tries)
    os::sleep_for(std::chrono::milliseconds(50));
  EXPECT_FALSE(Lease::is_free(file));
}

}  // namespace
}  // namespace cukit
