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
  std::optional<Path> toolkit_nvcc;  // if that is not the command's own program
};

struct CompileReport {
  int exit_code = 0;
  std::vector<Printed> printed;  // all that `print` was given, which it may be before a Passthrough too
  LogRecord record;              // with the outcome Passthrough, nvcc must still run the command
  Strings notes;                 // about a cache or a server that cannot be used

  // The exit code and all the messages, as if one program had run.
  os::Completed completed() const;
};

// Does what the command of nvcc or a host compiler would do, and counts and logs it.
CompileReport compile(const os::Command& nvcc, CompileEngine& engine, const CompileOptions& options);

}  // namespace cukit
