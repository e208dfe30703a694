#pragma once

#include "compile/nvcc/engine.hpp"

namespace cukit {

// The nvcc engine with nvcc.exe and cl.exe. No tool can be watched on Windows, so each stage declares what it
// reads, and one more stage works out cl.exe's headers.
class MsvcDialect final : public NvccEngine {
 public:
  // `unproven` says why this toolkit and this compiler must be left to nvcc.exe, if they must. It may take
  // long, so it is asked last.
  MsvcDialect(os::Command nvcc, std::vector<int> only_gpus,
              std::function<std::optional<Passthrough>(const Path& cl)> unproven)
      : NvccEngine(std::move(nvcc), std::move(only_gpus)), unproven_(std::move(unproven)) {}

  std::optional<Passthrough> objection(const Invocation& invocation) const override;

 private:
  Strings own_key_words(const Invocation& invocation) const override;
  bool plans_links() const override { return false; }
  OrPassthrough<Listing> ask_for_listing(const Invocation& invocation, Runner& runner) const override;
  void adapt(Stage& stage, const ListedCommand& command, const Listing& listing,
             const Invocation& invocation) const override;
  void complete(Plan& plan, const Listing& listing, const Runner& runner) const override;

  std::function<std::optional<Passthrough>(const Path& cl)> unproven_;
  mutable std::optional<std::optional<Passthrough>> verdict_;  // its answer
};

}  // namespace cukit
