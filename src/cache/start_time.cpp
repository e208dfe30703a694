#include "cache/start_time.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace cukit {
namespace {

constexpr std::int64_t kSecondNs = 1'000'000'000;
// The kernel stamps files from a clock that may lag by one tick.
constexpr std::int64_t kClockTickNs = 10'000'000;
// The coarsest file systems round to this; it also covers a file server's clock being a little off.
constexpr std::int64_t kCoarseStampNs = 2 * kSecondNs;

}  // namespace

StartTime StartTime::now() {
  return StartTime(std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
}

bool StartTime::may_precede_change(const os::FileStamp& stamp) const {
  const bool is_coarse = stamp.changed_ns % kSecondNs == 0;
  return stamp.changed_ns >= unix_ns_ - (is_coarse ? kCoarseStampNs : kClockTickNs);
}

std::optional<os::FileStamp> StartTime::if_settled(const std::optional<os::FileStamp>& stamp) const {
  return stamp && stamp->changed_ns < unix_ns_ - kCoarseStampNs ? stamp : std::nullopt;
}

void let_settle(const Paths& files) {
  const auto is_young = [now = StartTime::now()](const Path& file) {
    const std::optional<os::FileStamp> stamp = os::stamp_of(file);
    return stamp && now.may_precede_change(*stamp);
  };
  if (std::ranges::any_of(files, is_young))
    std::this_thread::sleep_for(std::chrono::nanoseconds(kClockTickNs));
}

}  // namespace cukit
