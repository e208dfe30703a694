#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "os/file_monitor.hpp"
#include "os/types.hpp"

namespace cukit::os {

// Laid over this process's environment; nothing unsets a variable.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

// A program and its arguments, never a line for a shell.
struct Command {
  Path program;  // a bare name is looked up in the command's own PATH
  Strings arguments;
  EnvironmentChanges environment;
  Path folder;  // to run in; empty for the current one
};

// What a captured program finds on its standard input.
enum class Input {
  Nothing,
  Inherited,
  Detected,  // one blank line, by which `Completed::read_input` tells whether it wanted any
};

struct CaptureOptions {
  std::optional<std::chrono::milliseconds> timeout;
  std::stop_token stop;
  // Gives the child a terminal as stderr, where the platform can, so that it keeps its colours.
  bool stderr_as_terminal = false;
  // Where the system lets no program be monitored, it hears one Access::Unknown and the program still runs.
  FileMonitor* monitor = nullptr;
  Input input = Input::Nothing;
  // A compiler gets a library with which it runs faster. It and its children then reuse what they have learnt
  // about links to folders, so the monitor hears of each only once.
  bool is_compiler = false;
};

// Lost means that this process failed to follow the program, so its result says nothing.
enum class Ending { Exited, Signalled, Stopped, TimedOut, Lost };

struct Completed {
  Ending ending = Ending::Exited;
  int exit_code = 0;  // after a signal, 128 plus its number
  std::string out;
  std::string err;
  std::uint64_t peak_memory = 0;  // of its largest process, in bytes
  bool lost_write = false;        // a monitored program failed to write some bytes, as on a full disk
  bool read_input = false;

  bool succeeded() const { return ending == Ending::Exited && exit_code == 0; }
};

// These throw an Error when the program cannot be started.

// Collects both streams. A timeout, a stop or an interrupt ends the child and
// all its descendants; an interrupt then throws Interrupted. Safe to call from many threads.
Completed capture(const Command& command, const CaptureOptions& options = {});

// Whether programs can be monitored here. The first call tries it in a process of its own, which a sandbox
// may kill, and must come before any other thread runs.
bool can_monitor_programs();

// Runs on this process's own streams, and returns the exit code.
int run_attached(const Command& command, const std::stop_token& stop = {});

// Becomes the command: no destructor runs, and its exit code is this process's.
[[noreturn]] void replace_process(const Command& command);

// Starts a program that outlives this process and holds none of its streams or locks.
void start_detached(const Command& command);

// If this process is killed while the guard lives, every program whose TMPDIR is the folder is killed too,
// and the folder is removed. Make it before any other thread runs.
class OrphanGuard {
 public:
  explicit OrphanGuard(const Path& folder);
  ~OrphanGuard();  // NOLINT(performance-trivially-destructible): only on Windows has it nothing to do
  OrphanGuard(const OrphanGuard&) = delete;
  OrphanGuard& operator=(const OrphanGuard&) = delete;

 private:
  int process_ = -1;
  int lifeline_ = -1;
};

}  // namespace cukit::os
