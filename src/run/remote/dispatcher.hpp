#pragma once

#include <functional>

#include "cache/log.hpp"
#include "run/compile_slots.hpp"
#include "run/remote/cluster.hpp"
#include "run/stage.hpp"

namespace cukit {

// One run of a stage's tool, as it would be made on this machine.
struct ToolCall {
  const Stage& stage;
  const os::Command& command;
  os::CaptureOptions options;
  std::function<os::Completed(const os::CaptureOptions&)> run_here;
};

// Runs each tool of one compile here or on a worker, wherever it should end sooner. After any failure of
// the cluster, the tool runs here. Safe to use from many threads.
class Dispatcher {
 public:
  // Without a cluster in the settings, every tool runs here at once.
  Dispatcher(const Context& context, CompileSlots& slots, bool trusts_cache);

  os::Completed run(const ToolCall& tool, Placement& placement);

  // Says what went wrong with the cluster, unless another compile of the build has.
  std::optional<std::string> take_note() const;

 private:
  class Dispatch;

  const Context& context_;
  const ProcessorPool& pool_;
  bool trusts_cache_;
  std::optional<Cluster> cluster_ = Cluster::from_settings();
  std::atomic<bool> has_failed_ = false;
};

}  // namespace cukit
