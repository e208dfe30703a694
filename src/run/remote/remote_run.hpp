#pragma once

#include <future>
#include <thread>

#include "run/remote/cluster.hpp"
#include "run/remote/stage_action.hpp"

namespace cukit {

// Uploads one action, has it executed and fetches its outputs, on a thread of its own. Destroying it cancels
// the action.
class RemoteRun {
 public:
  enum class Phase { Connecting, Uploading, Queued, Running };

  struct Result {
    reapi::ActionOutputs outputs;
    bool was_cached = false;
    Seconds waited{};         // until a worker began
    Seconds transfer_time{};  // zero if it had to upload a tool, or wait for one
  };

  RemoteRun(const Cluster& cluster, const StageAction& action, bool skips_cache);

  // Returns whether it has ended.
  bool wait_for(std::chrono::milliseconds time) const {
    return result_.wait_for(time) == std::future_status::ready;
  }
  // Throws the Error or the StaysHere that ended it, if any.
  Result take() { return result_.get(); }

  Phase phase() const { return phase_; }
  Seconds time_in_phase() const { return Clock::now() - phase_began_.load(); }
  std::uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  using Clock = std::chrono::steady_clock;

  Result run(const std::stop_token& stop);
  bool upload_missing(reapi::Client& client, const reapi::EncodedAction& encoded) const;
  void enter(Phase phase);

  const Cluster& cluster_;
  const StageAction& action_;
  bool skips_cache_;
  std::atomic<Phase> phase_ = Phase::Connecting;
  std::atomic<Clock::time_point> phase_began_ = Clock::now();
  std::atomic<std::uint64_t> bytes_sent_ = 0;
  std::future<Result> result_;
  std::jthread thread_;  // last, so that it ends before the rest goes
};

// Says how a tool failed on a worker.
std::string describe_failure(const Stage& stage, const reapi::ActionOutputs& outputs);

}  // namespace cukit
