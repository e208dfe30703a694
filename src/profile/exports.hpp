#pragma once

#include <map>
#include <string>

#include "profile/toolchain.hpp"

// A toolchain as environment variables, and those as each shell reads them.
namespace cukit {

struct Exports {
  os::EnvironmentChanges variables;
  std::map<std::string, Paths> prepended;   // folders to put before a search path's present value
  std::map<std::string, Strings> appended;  // and after it, on Windows alone
};

// What other tools should take for the toolkit's folder and for nvcc, so that their compiles reach cukit.
struct DropIn {
  Path cuda_home;
  Path nvcc;
};

Exports exports_of(const Toolchain& toolchain, const DropIn& drop_in);

// CXX where the user has not set it, so that a build's C++ and CUDA halves share one compiler and library;
// and CC, in a cross build or on a machine whose only C compiler came with the host compiler.
os::EnvironmentChanges compiler_defaults(const HostCompiler& host);

// With the search paths joined to their values in this process.
os::EnvironmentChanges applied_exports(const Exports& exports);

std::string sh_script(const Exports& exports);
std::string fish_quoted(std::string_view text);
std::string fish_script(const Exports& exports);
// Lines for the file that $GITHUB_ENV names.
std::string github_environment(const Exports& exports);

// Lines for the file that $GITHUB_PATH names, whose last line comes first on PATH.
std::string github_path(const Exports& exports);

}  // namespace cukit
