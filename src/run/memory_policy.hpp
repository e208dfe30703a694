#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "os/memory.hpp"
#include "run/memory_estimates.hpp"

// Pure functions that decide which stages of a user's cukit processes may use the memory.
namespace cukit {

// One stage's demand for memory.
struct Claim {
  std::int64_t process = 0;  // the cukit that runs it
  std::int64_t serial = 0;   // within that process
  // While it waits, this is when its compile began, so that older compiles finish first. Afterwards it is
  // when the tool started.
  std::int64_t since = 0;
  MemoryEstimate estimate;
  bool is_alone = false;  // no other stage may run beside it
  bool is_running = false;
};

// Gives the bytes that the tools of a cukit process hold now.
using MemoryMeter = std::function<std::uint64_t(std::int64_t process)>;

// Stages start in turn, once their estimate fits beside what the running ones have yet to take. With nothing
// running, the first in line starts whatever it needs.
bool may_start(const Claim& claim, const std::vector<Claim>& others, const os::Memory& memory,
               const MemoryMeter& meter);

// Whether a stage that runs alone would fit, if other programs, such as the build's C++ jobs, ended.
bool is_crowded_out(const Claim& claim, const os::Memory& memory);

bool is_nearly_exhausted(const os::Memory& memory);
// When memory is nearly exhausted, the stage that started last stops, unless it is the only one. That loses
// the least work, and spares the programs that the system might kill instead.
bool is_next_to_give_way(const Claim& claim, const std::vector<Claim>& others);

}  // namespace cukit
