#pragma once

#include <optional>

#include "compile/arguments/invocation.hpp"
#include "os/process.hpp"

namespace cukit {

// Whether the word after this option of GCC or Clang is its value, and so no input.
bool is_host_option_with_value(const std::string& word);

// Whether its ending makes it a C or C++ file.
bool is_host_source(const Path& file);

// Reads a command of GCC or Clang that compiles one C or C++ file to an object, and gives nothing for any
// other. nvcc took its options for outputs and headers from GCC, so the result names them as nvcc would, and
// has the file among its cuda_sources().
std::optional<Invocation> host_compile_invocation(const os::Command& command);

// The arguments that write the same file's preprocessed text, and nothing else.
Strings preprocessing_arguments(const Invocation& invocation, const Path& output);

}  // namespace cukit
