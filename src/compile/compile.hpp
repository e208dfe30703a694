#pragma once

#include "compile/engine.hpp"
#include "compile/portable.hpp"

namespace cukit {

struct CompileOptions {
  bool to_terminal = false;
  // Given the CUDA sources, it names the folder whose place must not matter, if there is one.
  std::function<std::optional<BaseFolder>(const Paths&)> base_folder;
  // It gets what each tool printed, as soon as all that nvcc would print before is out.
  std::function<void(const Printed&)> print;
};

struct CompileReport {
  int exit_code = 0;
  std::vector<Printed> printed;  // all that `print` was given, which it may be before a Passthrough too
  LogRecord record;              // with the outcome Passthrough, nvcc must still run the command
  Strings notes;                 // about a cache or a server that cannot be used
};

// Does what the nvcc command would do, and counts and logs it.
CompileReport compile(const os::Command& nvcc, CompileEngine& engine, const CompileOptions& options);

}  // namespace cukit
