#pragma once

#include <optional>

#include "os/process.hpp"

// C and C++ files, which go through the cache as CUDA files do.
namespace cukit::cli {

// Compiles the command's file, and holds its messages. Gives nothing for a command that must run plainly.
std::optional<os::Completed> compile_host_file(const os::Command& command, const std::optional<Path>& nvcc);

// Prints what a compiler printed, and returns its exit code.
int release_messages(const os::Completed& run);

// Whether a program's name is that of GCC or Clang, as in x86_64-linux-gnu-g++-13.
bool is_host_compiler_name(const Path& program);

// `cukit g++ ARGS...`.
int run_host_launcher(const Path& compiler, const Strings& arguments);

}  // namespace cukit::cli
