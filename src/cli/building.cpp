#include "cli/building.hpp"

#include "base/console.hpp"
#include "base/text.hpp"
#include "cli/compiling.hpp"
#include "cli/engine_choice.hpp"
#include "cli/profile_output.hpp"
#include "cli/timeline.hpp"
#include "compat/diagnose.hpp"
#include "compat/releases.hpp"
#include "detect/detect.hpp"
#include "install/components.hpp"
#include "install/missing_component.hpp"

namespace cukit::cli {
namespace {

Strings libraries_for(const LocalSources& sources) {
  Strings libraries;
  if (sources.calls_driver_api && has(sources.header_names, "cuda.h")) libraries.emplace_back("cuda");
  for (const std::string& header : sources.header_names) {
    for (const std::string& library : component_with_header(header).value_or(Component()).libraries) {
      if (library != "cuda" && !has(libraries, library)) libraries.push_back(library);
    }
  }
  return libraries;
}

void print_set_up_fault(std::string_view log, const Toolkit& toolkit) {
  if (const std::optional<Error> lack = missing_component(log, toolkit)) {
    print_error(lack->what(), lack->hint());
  } else if (const std::vector<Finding> findings = diagnose(log); !findings.empty()) {
    print_error(findings.front().cause, findings.front().fix);
  }
}

}  // namespace

std::vector<Option> shared_build_options() {
  return {{"--engine", "ENGINE", "the compiler to use instead of the profile's", {"nvcc", "clang"}},
          profile_option(),
          {"--explain", "", "show which stages ran, when and why"}};
}

Toolchain toolchain_for_build(const Arguments& arguments) {
  Toolchain toolchain = requested_profile(arguments).toolchain;
  if (const auto engine = arguments.value("--engine")) toolchain.engine = *engine_named(*engine);
  offer_missing_clang(toolchain);
  return toolchain;
}

LocalSources sources_of(const BuildRequest& request) {
  const Strings folders = whole_invocation(request.nvcc_arguments).items("--include-path");
  return scan_local_sources(request.files, {folders.begin(), folders.end()});
}

os::Command build_command(const BuildRequest& request, const Toolchain& toolchain) {
  BuildNeeds needs{toolchain.architectures};
  if (needs.architectures.empty() && !whole_invocation(request.nvcc_arguments).names_architecture()) {
    needs.architectures =
        architectures_for(detect_devices().gpus, architectures_of(toolchain.toolkit.version));
  }
  if (request.emit == Emit::Executable) needs.libraries = libraries_for(sources_of(request));
  return nvcc_command(toolchain, build_arguments(request, needs, toolchain.toolkit));
}

bool build(const os::Command& nvcc, const Toolchain& toolchain, bool explain) {
  const OrPassthrough<CompileReport> result = compile_and_print(toolchain, nvcc);
  bool built = false;
  std::string log;
  if (const auto* const report = std::get_if<CompileReport>(&result)) {
    built = report->exit_code == 0;
    for (const Printed& printed : report->printed) log += printed.out + printed.err;
  } else {
    const os::Completed run = os::capture(nvcc, {.stderr_as_terminal = os::is_terminal(os::Stream::Err)});
    os::write(os::Stream::Out, run.out);
    os::write(os::Stream::Err, run.err);
    built = run.succeeded();
    log = run.out + run.err;
  }
  if (explain) print_note(explanation_of(result));
  if (!built) print_set_up_fault(log, toolchain.toolkit);
  return built;
}

}  // namespace cukit::cli
