#include "run/memory_claim.hpp"

#include <atomic>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/lease.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

// A claim is an empty file whose name holds its fields, so a full disk does no harm. Its owner renews it as
// it would a lease, but takes no lock: every waiting stage reads every claim, which must cost one stat.
namespace cukit {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kPauseInLine(200);
constexpr milliseconds kLongestPause(1000);
constexpr std::chrono::seconds kPatienceWithOthers(30);
constexpr std::chrono::hours kRemovedAfter(1);
// A compiler can take about this many bytes in a millisecond.
constexpr std::uint64_t kFastestGrowth = 500'000;

std::int64_t ticks_of(std::chrono::system_clock::time_point time) {
  return std::chrono::duration_cast<std::chrono::microseconds>(time.time_since_epoch()).count();
}

std::string file_name_of(const Claim& claim) {
  return formatted("{}-{}-{}-{}-{:d}-{:d}-{:d}", claim.process, claim.serial, claim.since,
                   claim.estimate.bytes, claim.estimate.is_guess, claim.is_alone, claim.is_running);
}

std::optional<Claim> claim_in(const Path& file) {
  std::vector<std::int64_t> fields;
  for (const std::string& word : split(file.filename().string(), "-"))
    fields.push_back(parse_integer(word).value_or(0));
  if (fields.size() != 7) return std::nullopt;
  return Claim{fields[0],      fields[1],
               fields[2],      {static_cast<std::uint64_t>(fields[3]), fields[4] != 0},
               fields[5] != 0, fields[6] != 0};
}

// Two stages must not both count on the same memory. The wait has an end, as the holder may be suspended.
std::optional<os::FileLock> lock_claims(const Path& folder) {
  try {
    return os::FileLock::acquire(folder / "lock", kPauseInLine);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

MemoryClaim::MemoryClaim(const MemoryEstimate& estimate, bool is_alone,
                         std::chrono::system_clock::time_point compile_began)
    : folder_(cache_folder() / "claims" /
              formatted("{}-{}", os::host_name(), hash_of(memory_.group.string()).substr(0, 12))) {
  static std::atomic<std::int64_t> serial = 0;
  claim_ = {os::own_process_id(), serial++, ticks_of(compile_began), estimate, is_alone};
}

MemoryClaim::~MemoryClaim() {
  std::error_code ignored;
  fs::remove(file_, ignored);
}

void MemoryClaim::publish() {
  const Path file = folder_ / file_name_of(claim_);
  std::error_code problem;
  if (file != file_) fs::remove(std::exchange(file_, file), problem);
  if (!is_file(file_)) std::ofstream(file_).close();
  os::touch(file_);
}

std::vector<Claim> MemoryClaim::other_claims() const {
  std::vector<Claim> claims;
  for (const Path& file : entries_of(folder_)) {
    const std::optional<Claim> claim = claim_in(file);
    if (!claim || file == file_) continue;
    std::error_code ignored;
    if (is_renewed(file)) {
      claims.push_back(*claim);
    } else if (age_of(file) > kRemovedAfter) {
      fs::remove(file, ignored);
    }
  }
  return claims;
}

bool MemoryClaim::try_start() {
  const std::optional<os::FileLock> lock = lock_claims(folder_);
  const std::vector<Claim> others = other_claims();
  memory_ = os::memory();
  claim_.is_running = may_start(claim_, others, memory_, os::memory_of_descendants);
  if (claim_.is_running) claim_.since = ticks_of(std::chrono::system_clock::now());
  publish();
  return claim_.is_running;
}

bool MemoryClaim::await_turn(const std::stop_token& stop) {
  const auto wait = [&](milliseconds pause) {
    // The texts that this process has hashed would otherwise stay with it, and a build has many such
    // processes.
    os::return_freed_memory();
    os::throw_if_interrupted();
    return pause_for(pause, stop);
  };
  // The pauses grow, so that a hundred waiting stages leave the processors to those that run.
  for (milliseconds pause(10); !try_start(); pause = std::min(pause * 2, kPauseInLine)) {
    if (!wait(pause)) return false;
  }
  for (milliseconds waited(0); waited < kPatienceWithOthers && is_crowded_out(claim_, memory_);
       waited += kPauseInLine) {
    if (!wait(kPauseInLine)) return false;
    publish();
    memory_ = os::memory();
  }
  return true;
}

bool MemoryClaim::watch(const std::stop_token& stop) {
  while (true) {
    const milliseconds until_exhausted(memory_.available / (kFastestGrowth * os::usable_processors()));
    if (!pause_for(std::clamp(until_exhausted / 2, milliseconds(20), kLongestPause), stop)) return false;
    publish();
    memory_ = os::memory();
    if (is_nearly_exhausted(memory_) && is_next_to_give_way(claim_, other_claims())) return true;
  }
}

}  // namespace cukit
