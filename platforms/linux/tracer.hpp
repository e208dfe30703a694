#pragma once

#include <functional>
#include <memory>

#include "os/process.hpp"
#include "system_calls.hpp"

namespace cukit::os {

// Starts a program, and reports its system calls and its descendants' from a thread of its own.
class Tracer {
 public:
  explicit Tracer(FileMonitor& monitor) : decoder_(monitor) {}
  virtual ~Tracer() = default;

  // Waits until the program has ended, and reaps it.
  virtual Completed wait() = 0;

  pid_t child() const { return child_; }

 protected:
  SystemCallDecoder decoder_;
  pid_t child_ = 0;
};

enum class Tracing { None, Seccomp, Ptrace };

// The quickest method that has shown a trial program's use of files here.
Tracing proven_tracing();

// Both give null, having run nothing, where the system refuses their method.

// Uses seccomp's notifications, which cost half as much as ptrace's stops. They need Linux 5.5, and no
// container manager that listens to them already. `spawn` starts the program from the calling thread.
std::unique_ptr<Tracer> trace_with_seccomp(FileMonitor& monitor, const std::function<pid_t()>& spawn);

// Uses ptrace, which a debugger or a strict Yama policy rules out. `exec` runs after fork, and never returns.
std::unique_ptr<Tracer> trace_with_ptrace(FileMonitor& monitor, const std::function<void()>& exec);

}  // namespace cukit::os
