#pragma once

#include "run/runner.hpp"

namespace cukit {

// One run of Clang over a source: for the host, or for one architecture.
struct ClangPass {
  std::string side;  // "host", "compute_90"
  Path source;
  os::Command clang;      // with all that the precompiled header must agree on
  Strings own_arguments;  // and what it need not
  Path output;
  bool lists_system_headers = true;

  // The files, in make's syntax, that list what it read. One may not be there.
  Paths make_rules() const;
};

// One stage that precompiles the source's preamble, and one that compiles the rest.
std::vector<Stage> stages_of(const ClangPass& pass, const Paths& trusted_folders);

StageResult perform(const action::Precompile& action, const StageJob& job);
StageResult perform(const action::CompileWithClang& action, const StageJob& job);

// The files that the rules of finished passes list, some perhaps twice.
Paths files_read(const Paths& make_rules);

// Reports a tool's crash as the stage's failure, since nvcc must not take over this engine's command.
StageResult without_nvcc(const std::function<StageResult()>& work);

}  // namespace cukit
