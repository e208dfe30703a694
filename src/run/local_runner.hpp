#pragma once

#include "run/compile_slots.hpp"
#include "run/warm/warm_stages.hpp"

namespace cukit {

class MemoryClaim;

// Runs the tools of one compile on this machine, within its processors and its memory. Safe to use from many
// threads.
class LocalRunner {
 public:
  explicit LocalRunner(WarmMode mode) : warm_(mode) {}

  // Starts the tool, or resumes a resident in its place, once its memory is likely there. A tool that runs
  // out of memory runs again alone, and if that fails too, an Error gives the figures.
  LocalResult run(ToolRun tool);

  CompileSlots& slots() { return slots_; }

 private:
  LocalResult run_once(ToolRun tool, MemoryClaim& claim, unsigned most_threads);

  CompileSlots slots_;
  std::chrono::system_clock::time_point began_ = std::chrono::system_clock::now();
  WarmStages warm_;
};

}  // namespace cukit
