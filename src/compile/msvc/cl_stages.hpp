#pragma once

#include "compile/nvcc/listing.hpp"
#include "run/runner.hpp"

// The stages that tell the cache what their tools read, since Windows cannot.
namespace cukit {

// Adds a stage for each source that records cl.exe's headers. It waits only for preprocessing, and ends
// before the host compile starts, so what it records holds for both.
std::vector<Stage> with_header_stages(std::vector<Stage> stages, const Listing& listing);

StageResult perform(const action::PreprocessWithCl& action, const StageJob& job);
StageResult perform(const action::RecordClHeaders& action, const StageJob& job);
StageResult perform(const action::CompileWithCl& action, const StageJob& job);
StageResult perform(const action::DeclarePtxSources& action, const StageJob& job);

}  // namespace cukit
