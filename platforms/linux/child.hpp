#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <array>
#include <optional>

#include "os/process.hpp"
#include "tracer.hpp"

namespace cukit::os {

// A running program. It stays in this process's group, so that Ctrl-Z and a build tool's kill reach it.
class Child {
 public:
  // `streams` become its stdin, stdout and stderr; -1 inherits. A monitor is served by the proven method,
  // unless another is named.
  Child(const Command& command, const std::array<int, 3>& streams, FileMonitor* monitor = nullptr,
        std::optional<Tracing> method = std::nullopt);
  // Kills what was not waited for.
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  pid_t id() const { return id_; }

  // Ends the program and everything that it started.
  void kill_tree() const;
  // The ending and exit code, once it has ended. A monitored program is always waited for.
  std::optional<Completed> reap(bool wait);

 private:
  pid_t id_ = 0;
  std::unique_ptr<Tracer> tracer_;
};

// Reads what wait4() gave.
Completed ending_of(int status, const rusage& usage);
// Gives nothing for a child that still runs, which only WNOHANG allows.
std::optional<Completed> reap_child(pid_t id, int options);

}  // namespace cukit::os
