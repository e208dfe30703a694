#pragma once

#include "compile/engine.hpp"

namespace cukit {

// Runs the compile of one C or C++ file as a stage, exactly as it was written.
class HostEngine final : public CompileEngine {
 public:
  // Null for a command that should run plainly.
  static std::unique_ptr<HostEngine> for_command(const os::Command& command);

  HostEngine(os::Command command, Invocation invocation)
      : command_(std::move(command)), invocation_(std::move(invocation)) {}

  std::string name() const override { return "host"; }
  Invocation invocation_of(const Strings& /*arguments*/) const override { return invocation_; }
  Strings key_words(const Invocation& invocation) const override;
  std::optional<Passthrough> objection(const Invocation& /*invocation*/) const override {
    return std::nullopt;
  }
  OrPassthrough<Plan> plan(const Invocation& invocation, Runner& runner) override;

 private:
  os::Command command_;
  Invocation invocation_;
};

// These two tie the result to the place of each root that has reached it. The object shows most of them. Code
// can also compute from a path and leave no trace, which only the preprocessed text shows.
StageResult perform(const action::CompileHostSource& action, const StageJob& job);
StageResult perform(const action::FindRootsInText& action, const StageJob& job);

}  // namespace cukit
