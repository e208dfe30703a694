#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <map>

#include "descriptor.hpp"
#include "os/file_monitor.hpp"

namespace cukit::os {

// A system call that a process is about to make. The layout is the kernel's seccomp_data.
struct SystemCall {
  int number;
  std::uint32_t architecture;
  std::uint64_t instruction;
  std::array<std::uint64_t, 6> arguments;
};

inline constexpr unsigned kNewListener = 1U << 3U;

// Makes the calling thread, and all that it starts, take a seccomp action on each call that names a path or
// writes. Returns what seccomp() does. It allocates nothing, so it is safe after fork.
int filter_system_calls(std::uint32_t action, unsigned flags);

// Tells a monitor what the system calls of one tree of processes mean.
class SystemCallDecoder {
 public:
  explicit SystemCallDecoder(FileMonitor& monitor) : monitor_(monitor) {}

  // The first call must be one of the tree's root. A tracer that `can_fail` a call gets false for one that it
  // must fail with ENOENT.
  bool report(pid_t thread, const SystemCall& call, bool can_fail = false);
  // The program did not make the call that was last reported.
  void withdraw_last_call() { bytes_asked_ -= std::exchange(last_bytes_asked_, 0); }

  // Called once the tree has ended. A run that did not even show its own start was not seen.
  void finish();

  // Whether the tree wrote fewer bytes than it asked to. The root must have ended, and not yet be reaped.
  bool lost_write() const;

 private:
  bool decode(pid_t thread, const SystemCall& call, bool can_fail);
  bool is_in_loader(pid_t thread, std::uint64_t instruction);

  FileMonitor& monitor_;
  Descriptor root_counters_;  // /proc/ID/io, which only root may open once the process has ended
  std::uint64_t bytes_asked_ = 0;
  std::uint64_t last_bytes_asked_ = 0;
  bool has_seen_start_ = false;
  std::map<pid_t, std::uint64_t> loader_addresses_;
};

}  // namespace cukit::os
