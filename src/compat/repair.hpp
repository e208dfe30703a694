#pragma once

#include "compat/verdict.hpp"
#include "detect/inventory.hpp"

namespace cukit {

// Probes a pair, and after each failure tries the one change that its errors call for, until the probe passes
// or nothing is left to try. `start` is a verdict whose flags are already known to be needed.
Verdict probe_and_repair(const Toolkit& toolkit, const HostCompiler& host, const JudgeOptions& options,
                         const Verdict& start = {});

}  // namespace cukit
