#pragma once

#include "compile/nvcc/listing.hpp"
#include "run/runner.hpp"

namespace cukit {

// Makes the stage that runs a listed command as nvcc would, with what the cache must know about its tool.
class StageMaker {
 public:
  // Preprocessed text is most of a compile's bytes, and any edit outdates it. `keeps_preprocessed` is for a
  // command that is never stored whole, where it is still worth keeping.
  StageMaker(const Listing& listing, os::EnvironmentChanges environment, const Context& context, Path scratch,
             bool keeps_preprocessed);

  Stage stage_for(const ListedCommand& command) const;
  // Whether the host compiler is GCC.
  bool is_gcc() const { return is_gcc_; }

 private:
  void describe_host_compiler(const ListedCommand& command, Stage& stage) const;
  void use_portable_names(Stage& stage) const;

  os::EnvironmentChanges environment_;
  const Context& context_;
  Path scratch_;
  bool keeps_preprocessed_;
  bool is_gcc_;
  bool host_records_lines_;
  bool may_borrow_stubs_;
};

// Whether cicc writes line information.
bool has_line_information(const ListedCommand& cicc);

StageResult perform(const action::RunArchiver& action, const StageJob& job);

}  // namespace cukit
