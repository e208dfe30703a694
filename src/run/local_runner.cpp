#include "run/local_runner.hpp"

#include <thread>

#include "base/error.hpp"
#include "base/text.hpp"
#include "os/system.hpp"
#include "run/memory_claim.hpp"
#include "run/split.hpp"

namespace cukit {
namespace {

// A compiler spends a tenth of its time on page faults. This has glibc ask for huge pages, which kernels in
// "madvise" mode give only on request. Older glibcs ignore it.
constexpr const char* kAllocatorVariable = "GLIBC_TUNABLES";
constexpr const char* kAllocatorSettings = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x1000000";

// This is SIGKILL, whether it ended the tool or the child of a shell.
constexpr int kKilledExitCode = 128 + 9;

// Says how a failed run shows that it ran out of memory, if it does.
std::optional<std::string> sign_of_no_memory(const os::Completed& run) {
  if (run.exit_code == kKilledExitCode) return "it was killed by signal 9";
  const std::optional<std::string> line = out_of_memory_line(run.err + "\n" + run.out);
  return line ? std::optional(formatted("it said `{}`", *line)) : std::nullopt;
}

FinalError no_memory_error(const Stage& stage, std::string_view sign, std::uint64_t peak,
                           const os::Memory& memory) {
  const bool is_in_group = !memory.group.empty();
  return FinalError(
      formatted("{} ran out of memory{}, even when it ran again alone: {} after it had taken {}; {} was "
                "available of {}",
                stage.name.empty() ? stage.command.program.filename().string() : stage.name,
                stage.source.empty() ? "" : formatted(" on {}", stage.source), sign, readable_size(peak),
                readable_size(memory.available),
                is_in_group ? formatted("the {} that the control group {} allows",
                                        readable_size(memory.limit), memory.group)
                            : formatted("this machine's {}", readable_size(memory.limit))),
      formatted("{}, close other programs, or divide the file into smaller ones",
                is_in_group ? "raise the memory limit of the container or job"
                            : "add memory or swap, lift any `ulimit -v`"));
}

}  // namespace

LocalResult LocalRunner::run_once(ToolRun tool, MemoryClaim& claim, unsigned most_threads) {
  Stage& stage = tool.stage;
  CompileSlots::Threads threads;
  if (stage.fewest_threads > 0) {
    threads = slots_.take_threads(most_threads);
    threads.count = std::max(threads.count, stage.fewest_threads);
    stage.command.arguments = with_thread_count(std::move(stage.command.arguments), threads.count);
  }
  std::stop_source either;
  const std::stop_callback on_stop(tool.stop, [&] { either.request_stop(); });
  const std::jthread watcher([&](const std::stop_token& ended) {
    if (claim.watch(ended)) either.request_stop();
  });
  tool.stop = either.get_token();
  const auto started = std::chrono::steady_clock::now();
  LocalResult outcome = warm_.run(tool);
  outcome.started = started;
  if (outcome.result.succeeded() && stage.fewest_threads > 0) restore_thread_count(stage, threads.count);
  return outcome;
}

LocalResult LocalRunner::run(ToolRun tool) {
  const Stage& stage = tool.stage;
  os::Command& command = tool.stage.command;
  if (!os::variable(kAllocatorVariable)) command.environment[kAllocatorVariable] = kAllocatorSettings;
  const MemoryHistory history(stage);
  MemoryEstimate estimate = history.estimate();
  for (bool is_alone = false;;) {
    MemoryClaim claim(estimate, is_alone, began_);
    if (!claim.await_turn(tool.stop)) return {{.ending = os::Ending::Stopped, .exit_code = 1}};
    const os::Memory before = claim.memory();
    const std::uint64_t kills = os::memory_kills(before.group);
    // Each thread takes memory of its own.
    const auto most_threads =
        std::clamp<std::uint64_t>(before.available / estimate.bytes, 1, is_alone ? 1 : kMostThreads);
    LocalResult outcome = run_once(tool, claim, static_cast<unsigned>(most_threads));
    const os::Completed& run = outcome.result;
    if (run.succeeded()) history.record(run.peak_memory);
    if (run.succeeded() || tool.stop.stop_requested()) return outcome;

    if (run.ending != os::Ending::Stopped) {
      const std::optional<std::string> sign = sign_of_no_memory(run);
      if (sign && is_alone) throw no_memory_error(stage, *sign, run.peak_memory, before);
      // A compiler may report its killed child in another language, which the system's count still shows.
      if (is_alone || (!sign && os::memory_kills(before.group) == kills)) return outcome;
      is_alone = true;
      // Huge pages cost some memory.
      command.environment.erase(kAllocatorVariable);
    }
    // It was cut short, so it needs more than it had taken. Stages that have yet to start learn that too.
    if (const std::uint64_t needed = run.peak_memory + run.peak_memory / 2; needed > estimate.bytes) {
      estimate.bytes = needed;
      history.record(needed);
    }
  }
}

}  // namespace cukit
