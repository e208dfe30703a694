// A sandbox may refuse a way of tracing, kill whoever tries it, or let it run and show nothing. Two processes
// of one machine can differ in that, so each finds out for itself, which takes about two milliseconds.
#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "child.hpp"
#include "process_table.hpp"

namespace cukit::os {
namespace {

constexpr const char* kTrialPath = "/cukit/trial";

struct TrialMonitor final : FileMonitor {
  void before(Access access, const std::string& path) override {
    has_read = has_read || (access == Access::Read && path == kTrialPath);
    is_blind = is_blind || access == Access::Unknown;
  }

  bool has_read = false;
  bool is_blind = false;
};

bool shows_a_subshells_read(Tracing method) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // A sandbox that kills only the calling thread would leave the others waiting, so these come first.
  syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, nullptr);
  process_vm_readv(getpid(), nullptr, 0, nullptr, 0, 0);
  if (method == Tracing::Ptrace) ptrace(PTRACE_CONT, 0, nullptr, nullptr);
  const Descriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  TrialMonitor monitor;
  try {
    Child shell({"/bin/sh", {"-c", R"((echo; : <"$0"); :)", kTrialPath}},
                {nothing.get(), nothing.get(), nothing.get()}, &monitor, method);
    const Completed run = *shell.reap(true);
    return run.succeeded() && !run.lost_write && monitor.has_read && !monitor.is_blind;
  } catch (const std::exception&) {
    return false;
  }
}

bool passes_trial(Tracing method) {
  constexpr int kPatienceMs = 5000;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  const Descriptor verdict(ends[0]);
  const pid_t trial = fork();
  if (trial == 0) _exit(shows_a_subshells_read(method) ? 0 : 1);
  close(ends[1]);
  if (trial < 0) return false;
  pollfd end{verdict.get(), POLLIN, 0};
  if (poll(&end, 1, kPatienceMs) <= 0) kill_with_descendants(trial);
  return reap_child(trial, 0)->succeeded();
}

}  // namespace

Tracing proven_tracing() {
  static const Tracing kMethod = [] {
    if (passes_trial(Tracing::Seccomp)) return Tracing::Seccomp;
    return passes_trial(Tracing::Ptrace) ? Tracing::Ptrace : Tracing::None;
  }();
  return kMethod;
}

bool can_monitor_programs() { return proven_tracing() != Tracing::None; }

}  // namespace cukit::os
