#pragma once

#include <optional>
#include <string>

#include "base/version.hpp"
#include "os/process.hpp"

// A build is one run of the command of `cukit exec`, and its steps are the compilers that the command starts.
// The steps learn of the build from one variable, and answer through its journal; no process serves them.
namespace cukit {

struct Build {
  std::string id;  // empty for an interactive shell, whose steps print their own notes
  Path journal;
  Path cuda_home;  // the shim
  bool repairs = true;
  bool may_install = false;
  bool may_change_release = false;  // exec would start again with another one
  std::string folder_release;       // "12.9", if the folder has a release of its own
  bool includes_fixed_path = false;
  Strings added_architectures;
};

// Both CUKIT_REPAIR=off and CUKIT_PLAIN turn them off.
bool repairs_are_on();

os::EnvironmentChanges variables_of(const Build& build);

// SCons and others give a compiler a bare environment. This takes the build and cukit's settings from the
// process above that still has them.
void find_build_above();

// A build shows its programs other compilers and another /usr/local/cuda. cukit must see the machine as it
// is, so it takes those variables out of its own environment. Call this first, before any thread runs.
void step_out_of_build();

// The build that this process is a step of.
const std::optional<Build>& current_build();

// Puts a program back into that build.
const os::EnvironmentChanges& variables_to_rejoin_build();

}  // namespace cukit
