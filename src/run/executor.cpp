#include "run/executor.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/files.hpp"
#include "base/text.hpp"
#include "os/interrupt.hpp"

namespace cukit {
namespace {

using StageClock = std::chrono::steady_clock;

enum class NodeState { Waiting, Running, Ended };

struct Node {
  std::vector<std::size_t> after;
  int urgency = 0;  // the weight of the longest chain that starts here
  NodeState state = NodeState::Waiting;
  StageRecord record;
  std::exception_ptr exception;
  std::jthread thread;
};

std::vector<Node> link_stages(const std::vector<Stage>& stages) {
  std::vector<Node> nodes(stages.size());
  for (std::size_t index = stages.size(); index-- > 0;) {
    const Stage& stage = stages[index];
    nodes[index].urgency += stage.weight;
    for (std::size_t earlier = 0; earlier < index; ++earlier) {
      const auto is_written = [&](const Path& input) { return has(stages[earlier].outputs, input); };
      if (!stage.waits_for_all && stage.products.empty() && std::ranges::none_of(stage.inputs, is_written) &&
          std::ranges::none_of(stage.order_only_inputs, is_written)) {
        continue;
      }
      nodes[index].after.push_back(earlier);
      nodes[earlier].urgency = std::max(nodes[earlier].urgency, nodes[index].urgency);
    }
  }
  return nodes;
}

StageResult run_or_clean_up(StageHandler& handler, const Stage& stage, const std::stop_token& stop) {
  try {
    return handler.run(stage, stop);
  } catch (...) {
    std::error_code ignored;
    for (const Path& product : stage.products) {
      if (is_file(product)) fs::remove(product, ignored);
    }
    throw;
  }
}

class Execution {
 public:
  Execution(const std::vector<Stage>& stages, StageHandler& handler, CompileSlots& slots)
      : stages_(stages),
        handler_(handler),
        slots_(slots),
        needed_(stages.size()),
        nodes_(link_stages(stages)) {}

  std::vector<StageRecord> run(const StageListener& listener) {
    std::unique_lock lock(mutex_);
    std::vector<StageRecord> records;
    while (true) {
      start_what_may_run();
      if (const Node* const next = ended_node(records.size())) {
        records.push_back(next->record);
        // The listener may block on a full pipe, which must not keep the running stages from ending.
        lock.unlock();
        if (listener) listener(records.back());
        lock.lock();
      } else if (running_ == 0) {
        break;
      } else if (most_urgent_ready()) {
        // Slots that other processes free send no signal.
        stage_ended_.wait_for(lock, std::chrono::milliseconds(50));
      } else {
        stage_ended_.wait(lock);
      }
    }
    os::throw_if_interrupted();
    if (records.size() < needed_) std::rethrow_exception(nodes_[records.size()].exception);
    return records;
  }

 private:
  // Null unless that stage is needed and has ended with a result.
  const Node* ended_node(std::size_t index) const {
    const bool has_result =
        index < needed_ && nodes_[index].state == NodeState::Ended && !nodes_[index].exception;
    return has_result ? &nodes_[index] : nullptr;
  }

  void start_what_may_run() {
    if (os::interrupted()) needed_ = 0;
    for (std::size_t index = needed_; index < nodes_.size(); ++index) nodes_[index].thread.request_stop();
    while (const std::optional<std::size_t> next = most_urgent_ready()) {
      if (!slots_.try_occupy()) break;
      start(*next);
    }
    slots_.give_back_spare();
  }

  std::optional<std::size_t> most_urgent_ready() const {
    std::optional<std::size_t> best;
    const auto has_ended = [&](std::size_t index) { return nodes_[index].state == NodeState::Ended; };
    for (std::size_t index = 0; index < needed_; ++index) {
      const Node& node = nodes_[index];
      if (node.state != NodeState::Waiting || !std::ranges::all_of(node.after, has_ended)) continue;
      if (!best || node.urgency > nodes_[*best].urgency) best = index;
    }
    return best;
  }

  void start(std::size_t index) {
    Node& node = nodes_[index];
    node.record = {
        .name = stages_[index].name, .source = stages_[index].source, .started = StageClock::now() - began_};
    node.thread = std::jthread([this, index, &node](const std::stop_token& stop) {
      try {
        node.record.outcome = run_or_clean_up(handler_, stages_[index], stop);
      } catch (...) {
        node.exception = std::current_exception();
      }
      const std::scoped_lock lock(mutex_);
      node.record.started += node.record.outcome.placement.waited;
      node.record.ended = StageClock::now() - began_;
      node.state = NodeState::Ended;
      if (node.exception || node.record.outcome.exit_code != 0) needed_ = std::min(needed_, index + 1);
      --running_;
      slots_.vacate();
      stage_ended_.notify_one();
    });
    node.state = NodeState::Running;
    ++running_;
  }

  const std::vector<Stage>& stages_;
  StageHandler& handler_;
  CompileSlots& slots_;
  StageClock::time_point began_ = StageClock::now();
  std::mutex mutex_;
  std::condition_variable stage_ended_;
  std::size_t needed_;  // stages from this one on come after a failure
  std::size_t running_ = 0;
  std::vector<Node> nodes_;  // last, so that its threads end before the rest goes
};

}  // namespace

std::vector<StageRecord> execute(const std::vector<Stage>& stages, StageHandler& handler, CompileSlots& slots,
                                 const StageListener& listener) {
  return Execution(stages, handler, slots).run(listener);
}

}  // namespace cukit
