#pragma once

#include <future>
#include <mutex>

#include "cache/compile_cache.hpp"
#include "run/local_runner.hpp"
#include "run/remote/dispatcher.hpp"
#include "run/runner.hpp"
#include "run/stage_codec.hpp"

namespace cukit {

// Looks each stage up in the cache, or else has the Dispatcher run its tool: on a worker, or with the
// LocalRunner. It collects what the stages of one compile depend on.
class StageRunner final : public Runner {
 public:
  // `cache` is null when the cache is off.
  StageRunner(CacheMode mode, CompileCache* cache, const Context& context, Path scratch);

  // The entry is written in the background, so that the next stage need not wait.
  StageResult run(const Stage& stage, const std::stop_token& stop) override;
  void depend_on(const Observation& observation) override;
  bool keeps_results() const override { return cache_ != nullptr; }
  const Context& context() const override { return context_; }
  const Path& scratch() const override { return scratch_; }

  // Waits for the background work, and returns all that the compile depended on.
  Observation finish();
  // Whether some output would have been different in another process, so that comparing is pointless.
  bool differs_by_process() const { return differs_by_process_; }

  CompileSlots& slots() { return local_.slots(); }
  const Dispatcher& dispatcher() const { return dispatcher_; }

 private:
  // Its recorder is null if the stage cannot be watched.
  struct Launch {
    Path program;
    std::unique_ptr<DependencyRecorder> recorder;
  };

  Launch prepare(const Stage& stage, const StageCodec& codec);
  StageResult reuse_or_run(const Stage& stage, const std::stop_token& stop);
  StageResult start_tool(const Stage& stage, DependencyRecorder* monitor, const std::stop_token& stop);
  bool note_module_id(const Stage& stage);
  void record(const Stage& stage, DependencyRecorder& recorder, const std::optional<Digest>& key,
              const CacheEntry& entry, const std::vector<Condition>& own_conditions);

  CacheMode mode_;
  CompileCache* cache_;
  const Context& context_;
  Path scratch_;
  LocalRunner local_;
  Dispatcher dispatcher_{context_, local_.slots(), mode_ == CacheMode::On};
  std::atomic<bool> differs_by_process_ = false;
  std::atomic<bool> reused_stubs_ = false;
  std::mutex mutex_;
  Observation dependencies_;
  std::vector<std::future<void>> background_;  // last, so that it ends before the rest goes
};

}  // namespace cukit
