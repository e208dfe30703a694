#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string_view>

#include "base/parallel.hpp"
#include "os/system.hpp"

namespace cukit {

// The right to run one more program, given back when the last copy is gone.
using Slot = std::shared_ptr<void>;

// This machine's processors, as all of a user's cukit processes share them. Each running tool holds a lease,
// so a killed compile frees its processors at once, and a suspended one after a few seconds. Where the cache
// folder cannot be written, every processor counts as free.
class ProcessorPool {
 public:
  explicit ProcessorPool(unsigned processors = os::usable_processors(), unsigned jobs = job_limit());

  // Never null: the first stage of a compile runs even on a full machine, as its build tool wants.
  Slot take_anyway() const;
  // Null unless fewer tools run than there are processors.
  Slot try_take_spare() const;

  // With remote execution a build tool starts far more compiles than there are processors, so their tools
  // queue, and jobs() of them run at once. Preprocessors go first, because workers wait for their output.
  enum class Priority { High, Low };
  // Null if the stop request or the time limit comes first. Throws os::Interrupted after Ctrl-C.
  Slot wait_in_queue(Priority priority, const std::stop_token& stop,
                     std::optional<std::chrono::milliseconds> limit = {}) const;
  // For long work that need not run here. Null while any tool queues, or `most` such slots are held.
  Slot try_take_idle(unsigned most) const;

  unsigned jobs() const { return jobs_; }
  // Leaves a quarter of the jobs to preprocessing, so that it can keep the workers busy.
  unsigned jobs_for_long_work() const { return jobs_ - std::max(jobs_ / 4, 1U); }

 private:
  Slot first_free(std::string_view prefix, unsigned count) const;
  bool has_waiting(Priority priority) const;

  unsigned processors_;
  unsigned jobs_;
  Path folder_;
};

}  // namespace cukit
