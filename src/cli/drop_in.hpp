#pragma once

#include "compile/compile.hpp"
#include "profile/toolchain.hpp"

namespace cukit::cli {

void print_tool_output(const Printed& printed);

// Compiles with the toolchain's engine and prints what the tools said.
CompileReport compile_and_print(const Toolchain& toolchain, const os::Command& nvcc,
                                const std::function<void(const Printed&)>& print = print_tool_output);

// Compiles, or becomes nvcc. Returns the exit code.
int act_as_nvcc(const Toolchain& toolchain, const os::Command& nvcc);
// Has nvcc run a command that was declined, and prints what the report has not shown yet.
os::Completed hand_over_to_nvcc(const os::Command& nvcc, const CompileReport& report);

// `cukit nvcc ARGS...`.
int run_drop_in(const Strings& arguments);
// `cukit /path/to/nvcc ARGS...`.
int run_launcher(const Path& nvcc, const Strings& arguments);

}  // namespace cukit::cli
