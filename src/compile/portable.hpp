#pragma once

#include "compile/arguments/invocation.hpp"
#include "run/runner.hpp"

// Compiles paths below a base folder as relative ones, so that every copy of a project gives the same bytes.
// The tools still get the real paths, and so messages and dependency files name the real files.
namespace cukit {

struct BaseFolder {
  Path folder;
  // Unless the user named it, a program must behave as nvcc's: its paths then stay full ones, and only the
  // random names of an installer's temporary folders give way to stand-ins of the same length.
  bool is_named = true;
};

// The base folder, and the other folders of a command that differ between copies: the toolkit, an installed
// host compiler, Python environments and a build folder outside the base. There are none without a base.
PathMap portable_roots(const std::optional<BaseFolder>& base, const Invocation& invocation, const Path& nvcc);

// What the output calls a file: "src/a.cu" below the base, "cuda/include/cuda.h" below another root.
std::string portable_name(const PathMap& paths, const std::string& file);

// The name that goes into the module id, and so into internal symbols. It never holds the place of a root.
std::string name_for_module_id(const PathMap& paths, const std::string& file);

// The options that make GCC and Clang use those names. In debug information, the base's files are relative
// to the working folder instead, so that a debugger finds them from there and from the base.
Strings prefix_map_options(const Context& context, bool has_debug_information);

// Newer glibcs have assert() ask the compiler for the file's name, and cicc has no map for that. This gives
// preprocessed text in which each assertion holds the name that __FILE__ would have given.
std::string with_names_in_assertions(const PathMap& paths, std::string text);
StageResult perform(const action::PreprocessPortably& action, const StageJob& job);

// A stage that rewrites the line information of a PTX file in place, with those names and a fixed time.
Stage portable_ptx_stage(const Stage& writer, const Path& ptx);
StageResult perform(const action::MakePtxPortable& action, const StageJob& job);

}  // namespace cukit
