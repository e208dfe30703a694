#pragma once

#include "compile/nvcc/stages.hpp"

// The host compiler waits for ptxas only to copy the device code into the object. GCC can instead compile to
// assembly around a marker, and the code is put in just before assembling. It then runs beside ptxas, and not
// at all after an edit to a kernel's body. The frame is fatbinary's C file with that marker for its data.
namespace cukit {

// The stages that replace these two commands, or none if they are not such a pair.
std::vector<Stage> early_host_stages(const ListedCommand& bundle, const ListedCommand& host,
                                     const StageMaker& maker);

StageResult perform(const action::WriteFrame& action, const StageJob& job);
StageResult perform(const action::CompileAroundFrame& action, const StageJob& job);
StageResult perform(const action::AssembleWithFatbin& action, const StageJob& job);

}  // namespace cukit
