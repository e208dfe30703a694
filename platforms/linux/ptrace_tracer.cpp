#include <elf.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <csignal>
#include <future>
#include <thread>

#include "child.hpp"

namespace cukit::os {
namespace {

// A program of another architecture has fewer registers, and gets a call with no architecture.
SystemCall pending_call(pid_t thread) {
  user_regs_struct state{};
  iovec place{&state, sizeof state};
  if (ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &place) != 0 || place.iov_len != sizeof state) return {};
#ifdef __x86_64__
  return {static_cast<int>(state.orig_rax),
          AUDIT_ARCH_X86_64,
          state.rip,
          {state.rdi, state.rsi, state.rdx, state.r10}};
#else
  return {static_cast<int>(state.regs[8]),
          AUDIT_ARCH_AARCH64,
          state.pc,
          {state.regs[0], state.regs[1], state.regs[2], state.regs[3]}};
#endif
}

class PtraceTracer final : public Tracer {
 public:
  using Tracer::Tracer;

  // Only the thread that forked a traced program may direct it.
  bool start(const std::function<void()>& exec) {
    std::promise<bool> attached;
    std::future<bool> outcome = attached.get_future();
    server_ = std::jthread([this, &exec, attached = std::move(attached)]() mutable {
      const bool is_attached = fork_traced(exec);
      attached.set_value(is_attached);
      if (is_attached) serve();
    });
    return outcome.get();
  }

  Completed wait() override {
    server_ = {};
    decoder_.finish();
    return ending_;
  }

 private:
  bool fork_traced(const std::function<void()>& exec) {
    child_ = fork();
    if (child_ == 0) {
      if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0 || filter_system_calls(SECCOMP_RET_TRACE, 0) != 0)
        _exit(1);
      raise(SIGSTOP);
      exec();
    }
    int status = 0;
    while (child_ > 0 && waitpid(child_, &status, 0) < 0 && errno == EINTR) continue;
    if (!WIFSTOPPED(status)) return false;
    ptrace(PTRACE_SETOPTIONS, child_, nullptr,
           long{PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL});
    ptrace(PTRACE_CONT, child_, nullptr, 0L);
    return true;
  }

  // gVisor's waitid() does not report stops as Linux does, but its wait4() does.
  void serve() {
    bool lost_write = false;
    while (true) {
      int status = 0;
      rusage usage{};
      const pid_t thread = wait4(-1, &status, __WALL | __WNOTHREAD, &usage);
      if (thread < 0 && errno != EINTR) return;
      if (thread == child_ && !WIFSTOPPED(status)) {
        ending_ = ending_of(status, usage);
        ending_.lost_write = lost_write;
        return;
      }
      if (thread < 0 || !WIFSTOPPED(status)) continue;
      const int event = status >> 16;
      if (event == PTRACE_EVENT_SECCOMP) decoder_.report(thread, pending_call(thread));
      if (event == PTRACE_EVENT_EXIT && thread == child_) lost_write = decoder_.lost_write();
      // Each new process first stops with a SIGSTOP that is meant for its tracer alone.
      const bool is_signal = event == 0 && WSTOPSIG(status) != SIGSTOP;
      ptrace(PTRACE_CONT, thread, nullptr, long{is_signal ? WSTOPSIG(status) : 0});
    }
  }

  Completed ending_{.ending = Ending::Lost, .exit_code = 1};
  std::jthread server_;
};

}  // namespace

std::unique_ptr<Tracer> trace_with_ptrace(FileMonitor& monitor, const std::function<void()>& exec) {
  auto tracer = std::make_unique<PtraceTracer>(monitor);
  return tracer->start(exec) ? std::move(tracer) : nullptr;
}

}  // namespace cukit::os
