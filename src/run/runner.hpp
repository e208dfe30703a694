#pragma once

#include "cache/log.hpp"
#include "run/stage.hpp"

namespace cukit {

// Trouble that nvcc has its own words for, such as a tool that crashes: the command is run again by nvcc.
class NeedsNvcc : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// All that planners and actions see of how tools are run. The result may come from the cache, a worker, a
// resident or a process here. Safe to use from many threads.
class Runner {
 public:
  virtual ~Runner() = default;

  // Runs the stage's command, whatever its action.
  virtual StageResult run(const Stage& stage, const std::stop_token& stop) = 0;
  // For what the compile depends on besides what its tools read.
  virtual void depend_on(const Observation& observation) = 0;
  // If not, work that only serves later compiles is pointless.
  virtual bool keeps_results() const = 0;
  virtual const Context& context() const = 0;
  virtual const Path& scratch() const = 0;
};

inline bool is_reused(const StageResult& result) {
  return result.work == Work::Reused || result.work == Work::ReusedRemote;
}

// Why a tool ran when no earlier result had its key.
inline constexpr const char* kNewInput = "new input or options";

// What an action is performed with.
struct StageJob {
  const Stage& stage;
  Runner& runner;
  std::stop_token stop;

  StageResult run(const Stage& command) const { return runner.run(command, stop); }
};

// The file that a command's program is; a bare name that is not found stays as it is.
Path program_file(const os::Command& command, os::FileMonitor* monitor = nullptr);

}  // namespace cukit
