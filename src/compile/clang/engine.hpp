#pragma once

#include "compile/clang/compiler.hpp"
#include "compile/clang/outputs.hpp"
#include "compile/clang/passes.hpp"
#include "compile/engine.hpp"

namespace cukit {

// Whether the command compiles CUDA source. The others, such as links and --version, are nvcc's in any
// engine.
bool is_for_clang(const Invocation& invocation);

// The Clang engine: Clang compiles the CUDA sources, the toolkit assembles and bundles, and nvcc links.
// It never hands a command to nvcc: what it cannot do is an Error.
class ClangEngine final : public CompileEngine {
 public:
  ClangEngine(ClangSetting setting, os::Command nvcc, std::vector<int> only_gpus);

  std::string name() const override { return "clang"; }
  Strings key_words(const Invocation& invocation) const override;
  std::optional<Passthrough> objection(const Invocation& /*invocation*/) const override {
    return std::nullopt;
  }
  OrPassthrough<Plan> plan(const Invocation& invocation, Runner& runner) override;

 private:
  // The work on one source.
  struct Unit {
    Path source;
    std::string stem;  // of its intermediate files
    std::string id;    // tells its static device variables from those of other objects
    Paths make_rules;
  };

  // Throws an Error for what the engine cannot do.
  void read_request(const Invocation& invocation);

  // Each adds its stages to the plan, and returns the intermediate file that they make.
  Path add_source(Unit& unit);
  Path add_pass(Unit& unit, ClangPass pass);
  Path add_ptx(Unit& unit, const DeviceTarget& target);
  Path add_cubin(const Unit& unit, const Path& ptx, const std::string& architecture);
  Path add_fatbin(Unit& unit);
  Path add_object(Unit& unit, const Path& fatbin);

  void add_delivery(const Unit& unit, const Path& result);
  void add_nvcc(Strings arguments);

  ClangSetting setting_;
  os::Command nvcc_;
  std::vector<int> only_gpus_;
  ProvenClang clang_;
  Translation translation_;
  std::vector<DeviceTarget> targets_;
  Emit emit_ = Emit::Executable;
  const Invocation* invocation_ = nullptr;
  const Runner* runner_ = nullptr;
  Plan plan_;
};

StageResult perform(const action::Deliver& action, const StageJob& job);

}  // namespace cukit
