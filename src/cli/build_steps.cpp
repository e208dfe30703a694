#include "cli/build_steps.hpp"

#include "base/files.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/drop_in.hpp"
#include "cli/host_compile.hpp"
#include "cli/install_prompts.hpp"
#include "detect/detect.hpp"
#include "detect/toolkit_layout.hpp"
#include "exec/fixed_paths.hpp"
#include "exec/host_arguments.hpp"
#include "exec/journal.hpp"
#include "exec/nvcc_repairs.hpp"
#include "exec/standard_repair.hpp"
#include "exec/step.hpp"
#include "os/system.hpp"
#include "os/terminal.hpp"
#include "setup/nvcc_command.hpp"
#include "setup/other_toolkits.hpp"
#include "setup/project/release_choice.hpp"

namespace cukit::cli {
namespace {

os::Completed held_run(const os::Command& command) {
  return os::capture(command,
                     {.stderr_as_terminal = os::is_terminal(os::Stream::Err), .input = os::Input::Inherited});
}

// CMake learns the toolkit's folder from this answer, also under a toolchain file that is not cukit's.
int answer_cmake(const os::Command& nvcc, const Path& cuda_home) {
  os::Completed run = held_run(nvcc);
  constexpr std::string_view kLead = "#$ TOP=";
  if (const std::size_t at = run.err.find(kLead); at != std::string::npos)
    run.err.replace(at, run.err.find('\n', at) - at, formatted("{}{}", kLead, cuda_home));
  return release_messages(run);
}

}  // namespace

int run_nvcc_step(const Build& build, const Toolchain& toolchain, const Strings& arguments) {
  refuse_other_release(build, toolchain.toolkit);
  if (has(arguments, "__cmake_determine_cuda") &&
      real_path(build.cuda_home / kShimNvcc) == real_path(toolchain.toolkit.nvcc))
    return answer_cmake(nvcc_command(toolchain, arguments), build.cuda_home);
  const Strings repaired = repaired_arguments(arguments, toolchain, build);
  const Invocation invocation = whole_invocation(repaired);
  refuse_toolkit_mix(invocation, toolchain.toolkit);
  const auto command_for = [&](const Strings& words) {
    os::Command nvcc = nvcc_command(toolchain, words);
    // The cache cannot tell which file a redirected path led to, so such a source is compiled plainly.
    if (build.includes_fixed_path)
      nvcc.environment.merge(os::EnvironmentChanges(variables_to_rejoin_build()));
    return nvcc;
  };
  const bool can_repeat = !invocation.has("--run") && !has(repaired, "-") && !has(repaired, "/dev/stdin");
  if (!can_repeat || !may_need_second_try(build, invocation.words())) {
    if (build.includes_fixed_path) os::replace_process(command_for(repaired));
    return act_as_nvcc(toolchain, command_for(repaired));
  }
  const auto run = [&](const Strings& words) {
    const os::Command nvcc = command_for(words);
    if (build.includes_fixed_path) return held_run(nvcc);
    const CompileReport report = compile_and_print(toolchain, nvcc, [](const Printed&) {});
    return report.record.outcome == CompileOutcome::Passthrough ? held_run(nvcc) : report.completed();
  };
  const auto repair = [&](Strings& words, std::string_view messages) {
    const std::string phrase = repair_standard(words, messages, "c++14");
    return phrase.empty() ? repair_code_for_old_gpus(words, messages, toolchain, build) : phrase;
  };
  return release_messages(
      run_curing(build, toolchain.toolkit, repaired, install_prompts(true), {run, repair}));
}

int run_host_step(const Path& cuda_home, const Path& compiler, const Strings& arguments) {
  const std::optional<Build>& build = current_build();
  os::Command command{compiler, arguments, variables_to_rejoin_build()};
  const HostInvocation invocation = parse_host_invocation(arguments);
  if (build && invocation.output)
    record(*build, Event::Output, fs::absolute(*invocation.output).lexically_normal().string());
  // A build folder that outlives its toolkit still compiles its C and C++ files.
  if (!invocation.has_input || !is_file(cuda_home / kShimNvcc)) os::replace_process(command);
  // Only the first link is followed, since the next may lead out of a toolkit that is joined with wheels.
  const Toolkit toolkit = toolkit_at(fs::read_symlink(cuda_home / kShimNvcc));
  if (build) refuse_other_release(*build, toolkit);
  const bool repairs = repairs_are_on();
  const auto command_for = [&](const Strings& words) {
    command.arguments = words;
    if (repairs)
      append(command.arguments, toolkit_arguments(parse_host_invocation(words), toolkit, cuda_home));
    return command;
  };
  // A response file stays one unless it names a fixed path.
  const Strings real = repairs ? with_real_paths(invocation.words, toolkit, cuda_home) : invocation.words;
  const Strings& words = real == invocation.words ? arguments : real;
  const auto cached_run = [&](const Strings& tried) {
    if (!build || build->includes_fixed_path) return std::optional<os::Completed>();
    return compile_host_file({compiler, command_for(tried).arguments}, toolkit.nvcc);
  };
  if (!build || invocation.reads_standard_input || !may_need_second_try(*build, words)) {
    if (const std::optional<os::Completed> run = cached_run(words)) return release_messages(*run);
    os::replace_process(command_for(words));
  }
  const auto run = [&](const Strings& tried) {
    const std::optional<os::Completed> cached = cached_run(tried);
    return cached ? *cached : held_run(command_for(tried));
  };
  const auto repair = [](Strings& tried, std::string_view messages) {
    return repair_standard(tried, messages, "gnu++14");
  };
  return release_messages(run_curing(*build, toolkit, words, install_prompts(true), {run, repair}));
}

int provide_for_project(const Path& folder) {
  const std::optional<Build>& build = current_build();
  if (!build || !build->may_install) return 0;
  const Toolkit toolkit = toolkit_at(build->cuda_home);
  const Strings missing = missing_components(toolkit, components_for_needs(needs_of(folder), &toolkit));
  if (!missing.empty()) provide_components(*build, missing, install_prompts(true));
  return 0;
}

}  // namespace cukit::cli
