#pragma once

#include "compile/arguments/invocation.hpp"
#include "profile/toolchain.hpp"

namespace cukit {

// Puts the command's CUDA sources into compile_commands.json in the working folder, in the words of Clang,
// which is what editors run. Entries for other files are kept.
void write_compile_commands(const Toolchain& toolchain, const os::Command& nvcc);

// An entry of compile_commands.json whose compiler is nvcc.
struct NvccCompile {
  Path file;
  Strings words;          // as they are written there, after nvcc's name
  Invocation invocation;  // with its options files read
};

// Looks in the current folder, then in build, then in the other folders below it. The path is relative.
std::optional<Path> find_compile_commands();
std::vector<NvccCompile> nvcc_compiles_in(const Path& file);

// Returns Clang's words for one of nvcc's arguments; none if it has none.
Strings editor_words(const Argument& argument);

}  // namespace cukit
