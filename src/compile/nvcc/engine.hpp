#pragma once

#include "compile/engine.hpp"
#include "compile/nvcc/stages.hpp"

namespace cukit {

// The nvcc engine: nvcc's own plan, as a graph. It speaks nvcc's Linux dialect, which MsvcDialect overrides.
class NvccEngine : public CompileEngine {
 public:
  // If there are `only_gpus`, it builds only the device code that they would load.
  NvccEngine(os::Command nvcc, std::vector<int> only_gpus)
      : nvcc_(std::move(nvcc)), only_gpus_(std::move(only_gpus)) {}

  std::string name() const final { return "nvcc"; }
  Strings key_words(const Invocation& invocation) const final;
  std::optional<Passthrough> objection(const Invocation& invocation) const override;
  OrPassthrough<Plan> plan(const Invocation& invocation, Runner& runner) final;

 protected:
  const os::Command& nvcc() const { return nvcc_; }
  // The variables that nvcc's tools run with.
  os::EnvironmentChanges environment_of(const Listing& listing) const;

 private:
  virtual Strings own_key_words(const Invocation& invocation) const;
  virtual bool plans_links() const { return true; }
  // Declines a listing that cukit cannot follow exactly.
  virtual OrPassthrough<Listing> ask_for_listing(const Invocation& invocation, Runner& runner) const;
  // A dialect may change the stage of each command, and then the whole plan.
  virtual void adapt(Stage& /*stage*/, const ListedCommand& /*command*/, const Listing& /*listing*/,
                     const Invocation& /*invocation*/) const {}
  virtual void complete(Plan& /*plan*/, const Listing& /*listing*/, const Runner& /*runner*/) const {}

  os::Command nvcc_;
  std::vector<int> only_gpus_;
};

}  // namespace cukit
