#include "run/remote/dispatcher.hpp"

#include "base/text.hpp"
#include "net/connection.hpp"
#include "net/patience.hpp"
#include "run/remote/remote_run.hpp"

namespace cukit {
namespace {

constexpr std::chrono::milliseconds kDispatchPoll(100);
// A stage that no worker has taken by now may have an idle processor.
constexpr std::chrono::seconds kQueuePatience(2);
// Stages of this weight or more take seconds.
constexpr int kLongStageWeight = 10;

Seconds least_time_of(const Stage& stage, const RemoteTool& tool) {
  std::int64_t bytes = 0;
  for (const Path& input : stage.inputs) bytes += os::stamp_of(input).value_or(os::FileStamp()).size;
  return tool.time_per_megabyte * static_cast<double>(bytes) / 1e6;
}

os::Completed stopped_run() { return {.ending = os::Ending::Stopped, .exit_code = 1}; }

}  // namespace

// Decides where one tool runs, and sees that run through.
class Dispatcher::Dispatch {
 public:
  Dispatch(Dispatcher& owner, const ToolCall& tool, Placement& placement)
      : owner_(owner), cluster_(*owner.cluster_), tool_(tool), placement_(placement) {}

  os::Completed run() {
    const RemoteTool* const facts = remote_tool_of(tool_.stage);
    if (facts == nullptr) return run_in_turn();
    try {
      if (cluster_.is_paused()) throw StaysHere("the server failed a moment ago");
      if (const Slot processor = cluster_.takes_everything() ? nullptr : quicker_processor(*facts)) {
        placement_.why = "a processor here was free";
        return tool_.run_here(tool_.options);
      }
      if (std::optional<os::Completed> result = send()) return *std::move(result);
    } catch (const StaysHere& reason) {
      placement_.why = reason.what();
    }
    os::Completed result = run_in_turn();
    // An error in the user's code fails here too, and is no fault of the cluster.
    if (failure_on_worker_ && result.succeeded()) fail(Error(*failure_on_worker_));
    return result;
  }

 private:
  // A short stage waits for a processor for as long as sending it would take.
  Slot quicker_processor(const RemoteTool& facts) const {
    const Seconds overhead = cluster_.overhead();
    if (least_time_of(tool_.stage, facts) > overhead) return pool_.try_take_idle(pool_.jobs_for_long_work());
    return pool_.wait_in_queue(ProcessorPool::Priority::Low, tool_.options.stop,
                               std::chrono::ceil<std::chrono::milliseconds>(overhead));
  }

  os::Completed run_in_turn() {
    using enum ProcessorPool::Priority;
    const bool is_long = tool_.stage.weight >= kLongStageWeight || remote_tool_of(tool_.stage) != nullptr;
    const Slot processor = pool_.wait_in_queue(is_long ? Low : High, tool_.options.stop);
    return processor ? tool_.run_here(tool_.options) : stopped_run();
  }

  void fail(const Error& problem) {
    cluster_.record_failure(problem);
    owner_.has_failed_ = true;
    placement_.why = formatted("the server failed: {}", problem.what());
  }

  // Gives nothing if the tool must still run here.
  std::optional<os::Completed> send() {
    const StageAction action(tool_.stage, tool_.command, owner_.context_, tool_.options.monitor);
    RemoteRun remote(cluster_, action, !owner_.trusts_cache_);
    while (!remote.wait_for(kDispatchPoll)) {
      os::throw_if_interrupted();
      placement_.bytes_sent = remote.bytes_sent();
      if (tool_.options.stop.stop_requested()) return stopped_run();
      if (remote.phase() <= RemoteRun::Phase::Uploading && cluster_.is_paused())
        throw StaysHere("the server failed a moment ago");
      if (const Slot processor = pool_.try_take_idle(processors_for_race(remote)))
        return race(action, remote);
    }
    std::optional<RemoteRun::Result> result = result_of(remote);
    return result ? restore(action, *std::move(result)) : std::nullopt;
  }

  // A queue may never move, and a server may never notice that it has lost a worker. Such an action therefore
  // also starts here, on one of this many processors. An upload has a time limit of its own.
  unsigned processors_for_race(const RemoteRun& remote) const {
    if (remote.phase() == RemoteRun::Phase::Uploading) return 0;
    const unsigned share = std::max(pool_.jobs_for_long_work(), 1U);
    const bool is_running = remote.phase() == RemoteRun::Phase::Running;
    if (remote.time_in_phase() > silence_limit())
      return is_running && !cluster_.is_paused() ? share : pool_.jobs();
    return !is_running && !cluster_.takes_everything() && remote.time_in_phase() > kQueuePatience ? share : 0;
  }

  // The run that ends first counts, and the other is stopped.
  std::optional<os::Completed> race(const StageAction& action, RemoteRun& remote) {
    const RemoteRun::Phase phase = remote.phase();
    std::optional<RemoteRun::Result> result;
    std::stop_source either;
    const std::stop_callback on_stop(tool_.options.stop, [&] { either.request_stop(); });
    os::CaptureOptions options = tool_.options;
    options.stop = either.get_token();
    std::future<os::Completed> here = std::async(std::launch::async, [&] { return tool_.run_here(options); });
    bool has_ended = false;
    while (here.wait_for(kDispatchPoll) != std::future_status::ready) {
      if (has_ended || !remote.wait_for({})) continue;
      has_ended = true;
      result = result_of(remote);
      if (result) either.request_stop();
    }
    os::Completed local = here.get();
    if (result && local.ending == os::Ending::Stopped) return restore(action, *std::move(result));
    if (placement_.why.empty()) placement_.why = "it ended here before it did on a worker";
    if (has_ended || !local.succeeded() || remote.phase() != phase) return local;
    if (phase == RemoteRun::Phase::Connecting) fail(ServerTooSlow("it did not answer"));
    if (phase == RemoteRun::Phase::Queued) fail(Error("no worker was free"));
    if (phase == RemoteRun::Phase::Running) fail(Error("a worker did not finish its action"));
    return local;
  }

  // Gives nothing unless the tool succeeded. A failed tool runs again here, which tells a fault of the worker
  // from one in the code, and gives the messages that nvcc would.
  std::optional<RemoteRun::Result> result_of(RemoteRun& remote) {
    placement_.bytes_sent = remote.bytes_sent();
    try {
      RemoteRun::Result result = remote.take();
      if (result.transfer_time > Seconds()) cluster_.record_transfer_time(result.transfer_time);
      if (result.outputs.exit_code == 0) return result;
      placement_.why = "it failed on a worker";
      failure_on_worker_ = describe_failure(tool_.stage, result.outputs);
    } catch (const Error& problem) {
      fail(problem);
    } catch (const StaysHere& reason) {
      placement_.why = reason.what();
    }
    return std::nullopt;
  }

  std::optional<os::Completed> restore(const StageAction& action, RemoteRun::Result result) {
    const std::string worker = result.outputs.worker.empty() ? "a worker" : result.outputs.worker;
    try {
      os::Completed run = action.restore(std::move(result.outputs));
      placement_.is_remote = true;
      placement_.waited = result.waited;
      placement_.why = result.was_cached ? "the server had the result" : formatted("on {}", worker);
      return run;
    } catch (const Error& problem) {
      // The tool has its own words for an output that cannot be written.
      placement_.why = problem.what();
      return std::nullopt;
    }
  }

  Dispatcher& owner_;
  const Cluster& cluster_;
  const ToolCall& tool_;
  Placement& placement_;
  const ProcessorPool& pool_ = owner_.pool_;
  std::optional<std::string> failure_on_worker_;
};

Dispatcher::Dispatcher(const Context& context, CompileSlots& slots, bool trusts_cache)
    : context_(context), pool_(slots.pool()), trusts_cache_(trusts_cache) {
  if (cluster_) slots.leave_to_queue();
}

os::Completed Dispatcher::run(const ToolCall& tool, Placement& placement) {
  return cluster_ ? Dispatch(*this, tool, placement).run() : tool.run_here(tool.options);
}

std::optional<std::string> Dispatcher::take_note() const {
  return has_failed_ ? cluster_->trouble().take_note() : std::nullopt;
}

}  // namespace cukit
