#pragma once

#include "compile/nvcc/listing.hpp"
#include "run/runner.hpp"

// cicc waits for cudafe++ only to read the module id. Left to itself it nearly always works out the same one,
// so it starts at once. A second stage compares the two ids, and if they differ runs cicc again with
// cudafe++'s.
namespace cukit {

// Returns those two stages, or just `cicc` if it does not wait for cudafe++.
std::vector<Stage> early_device_stages(Stage cicc, const ListedCommand& command, const Listing& listing);

StageResult perform(const action::WriteModuleId& action, const StageJob& job);
StageResult perform(const action::CompileDeviceEarly& action, const StageJob& job);
StageResult perform(const action::CheckModuleId& action, const StageJob& job);

}  // namespace cukit
