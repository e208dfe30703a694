#pragma once

#include "compile/engine.hpp"
#include "profile/toolchain.hpp"

namespace cukit {

// Wraps an engine, and lets the heavy stages of its plan use several threads. A tool that lacks the option,
// or that the user has given it already, runs as planned.
class SplitEngine final : public CompileEngine {
 public:
  SplitEngine(std::unique_ptr<CompileEngine> engine, Split split, const os::Command& nvcc)
      : engine_(std::move(engine)), split_(split), nvcc_(nvcc.program) {}

  std::string name() const override { return engine_->name(); }
  Strings key_words(const Invocation& invocation) const override;
  std::optional<Passthrough> objection(const Invocation& invocation) const override {
    return engine_->objection(invocation);
  }
  OrPassthrough<Plan> plan(const Invocation& invocation, Runner& runner) override;

 private:
  std::unique_ptr<CompileEngine> engine_;
  Split split_;
  Path nvcc_;
};

}  // namespace cukit
