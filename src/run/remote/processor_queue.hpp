#pragma once

#include <chrono>
#include <optional>
#include <stop_token>

#include "base/lease.hpp"
#include "run/slots.hpp"

namespace cukit {

// With remote execution a build tool starts far more compiles than this machine has processors, so each tool
// that runs here waits for one. The queue is a folder of leases that this user's cukit processes share.
class ProcessorQueue {
 public:
  // Quick stages such as preprocessing go first, because workers wait for their output.
  enum class Priority { High, Low };

  ProcessorQueue();

  // Gives null if the stop request or the time limit comes first. Throws os::Interrupted after Ctrl-C.
  Slot wait(Priority priority, const std::stop_token& stop,
            std::optional<std::chrono::milliseconds> limit = {}) const;

  // Takes a processor that no stage is waiting for, on behalf of one that could run elsewhere. Such stages
  // are long, so together they take no more than `most`.
  Slot try_take_idle(unsigned most) const;

  unsigned size() const { return size_; }

 private:
  std::unique_ptr<Lease> first_free(std::string_view kind, unsigned count) const;
  Path head_of(Priority priority) const;

  unsigned size_;
  Path folder_;
};

}  // namespace cukit
