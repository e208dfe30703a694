#include "cli/engine_choice.hpp"

#include "base/error.hpp"
#include "driver/nvcc/planner.hpp"

namespace cukit::cli {

std::unique_ptr<Planner> planner_for(const Toolchain& toolchain, const os::Command& nvcc) {
  if (toolchain.engine != Engine::Nvcc) throw Error("this cukit has only the nvcc engine", "use `--engine nvcc`");
  return std::make_unique<NvccPlanner>(nvcc);
}

}  // namespace cukit::cli
