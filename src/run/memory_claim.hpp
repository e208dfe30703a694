#pragma once

#include <stop_token>

#include "run/memory_policy.hpp"

namespace cukit {

// A claim that all of this user's cukit processes under the same memory limit can see, for as long as it
// lives. Where the cache folder cannot be written, no other claim is seen and every stage starts.
class MemoryClaim {
 public:
  MemoryClaim(const MemoryEstimate& estimate, bool is_alone,
              std::chrono::system_clock::time_point compile_began);
  ~MemoryClaim();
  MemoryClaim(const MemoryClaim&) = delete;
  MemoryClaim& operator=(const MemoryClaim&) = delete;

  // Returns false if a stop request ended the wait.
  bool await_turn(const std::stop_token& stop);
  // Keeps the claim alive while its tool runs. Returns true as soon as the tool must be stopped to free
  // memory, and false after a stop request.
  bool watch(const std::stop_token& stop);

  // The memory as it was last seen.
  const os::Memory& memory() const { return memory_; }

 private:
  bool try_start();
  void publish();
  std::vector<Claim> other_claims() const;

  os::Memory memory_ = os::memory();
  Claim claim_;
  Path folder_;
  Path file_;  // empty until the claim is published
};

}  // namespace cukit
