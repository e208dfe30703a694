#include "cli/build_support.hpp"

#include "base/console.hpp"
#include "base/text.hpp"
#include "cli/drop_in.hpp"
#include "cli/install_prompts.hpp"
#include "cli/profile_output.hpp"
#include "cli/timeline.hpp"
#include "doctor/explain.hpp"
#include "os/system.hpp"
#include "setup/architecture_choice.hpp"
#include "setup/engine_choice.hpp"

namespace cukit::cli {
namespace {

void print_set_up_fault(std::string_view log, const Toolkit& toolkit) {
  const std::vector<ExplainedFinding> findings = explain(log, {.profile_toolkit = toolkit});
  if (!findings.empty()) print_error(findings.front().cause, findings.front().fix);
}

// Offers to install a Clang when the engine needs one and a person is there to answer.
void offer_missing_clang(const Toolchain& toolchain) {
  if (toolchain.engine != Engine::Clang || toolchain.clang || os::is_windows() || !can_ask()) return;
  try {
    find_clang(clang_setting(toolchain, {}));
  } catch (const Error& missing) {
    const InstallRequest request{.spec = parse_tool_spec(clang_facts().suggested)};
    if (missing.code() != ExitCode::NoToolchain || find_installed(request)) throw;
    print_note(missing.what());
    ensure_installed(request, false);
  }
}

}  // namespace

std::vector<Option> shared_build_options() {
  return {{"--engine", "ENGINE", "the compiler to use instead of the profile's", {"nvcc", "clang"}},
          architectures_option(),
          profile_option(),
          {"--explain", "", "show which stages ran, when and why"}};
}

Toolchain toolchain_for_build(const Arguments& arguments) {
  Toolchain toolchain = requested_profile(arguments).toolchain;
  if (const auto engine = arguments.value("--engine")) toolchain.engine = *engine_named(*engine);
  if (const auto named = requested_architectures(arguments))
    toolchain.architectures = checked_architectures(*named, toolchain);
  toolchain.split = split_for(toolchain, Split::Ptxas);
  offer_missing_clang(toolchain);
  return toolchain;
}

bool build(const os::Command& nvcc, const Toolchain& toolchain, bool explain) {
  const CompileReport report = compile_and_print(toolchain, nvcc);
  bool built = false;
  std::string log;
  if (report.record.outcome != CompileOutcome::Passthrough) {
    built = report.exit_code == 0;
    for (const Printed& printed : report.printed) log += printed.out + printed.err;
  } else {
    const os::Completed run = hand_over_to_nvcc(nvcc, report);
    built = run.succeeded();
    log = run.out + run.err;
  }
  if (explain) print_note(explanation_of(report.record));
  if (!built) print_set_up_fault(log, toolchain.toolkit);
  return built;
}

}  // namespace cukit::cli
