#pragma once

#include <cstdint>
#include <string_view>

#include "cache/storage/entry.hpp"

// The log of recent compiles, which lies beside the cache's entries.
namespace cukit {

// A partial hit is a compile of which the cache saved a fifth or more.
enum class CompileOutcome { Hit, RemoteHit, PartialHit, Miss, Failed, Passthrough };

std::string_view name_of(CompileOutcome outcome);

enum class Work { Ran, Reused, ReusedRemote, Skipped, RanWarm };

// "ran", "cached", "cached remotely", "skipped", "ran warm".
std::string_view name_of(Work work);

// Where a stage's tool ran, and how long it waited for that.
struct Placement {
  bool is_remote = false;
  std::string why;  // "a processor here was free"
  std::uint64_t bytes_sent = 0;
  Seconds waited{};  // for memory, a processor, an upload or a worker; never logged
};

struct StageResult {
  int exit_code = 0;
  Printed printed;  // never logged
  Work work = Work::Ran;
  std::string why;  // "a.h changed"
  Seconds saved{};
  std::uint64_t peak_memory = 0;
  Placement placement;
};

struct StageRecord {
  std::string name;
  Path source;
  StageResult outcome;
  Seconds started{};  // since the compile did; a stage starts when its wait is over
  Seconds ended{};
};

struct LogRecord {
  Seconds started{};  // since the Unix epoch
  Seconds duration{};
  Seconds saved{};
  Path folder;
  Paths sources;
  std::string engine;
  CompileOutcome outcome = CompileOutcome::Miss;
  std::string why;         // why it was no hit, or why nvcc ran it
  std::string not_stored;  // why the whole result was not put in the cache
  std::vector<StageRecord> stages;
};

// The oldest records go once the log has a few megabytes.
void append_to_log(const LogRecord& record);
void clear_log();
// Oldest first.
std::vector<LogRecord> read_compile_log();

}  // namespace cukit
