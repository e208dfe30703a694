#include "cli/drop_in.hpp"

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/build_steps.hpp"
#include "exec/nvcc_repairs.hpp"
#include "exec/progress.hpp"
#include "os/system.hpp"
#include "setup/active.hpp"
#include "setup/base_folder.hpp"
#include "setup/engine_choice.hpp"
#include "setup/nvcc_command.hpp"
#include "setup/other_toolkits.hpp"

namespace cukit::cli {
void print_tool_output(const Printed& printed) {
  os::write(os::Stream::Out, printed.out);
  os::write(os::Stream::Err, printed.err);
}

int act_as_nvcc(const Toolchain& toolchain, const os::Command& nvcc) {
  const CompileReport report = compile_and_print(toolchain, nvcc);
  if (report.record.outcome != CompileOutcome::Passthrough) return report.exit_code;
  if (!report.printed.empty()) return hand_over_to_nvcc(nvcc, report).exit_code;
  os::replace_process(nvcc);
}

CompileReport compile_and_print(const Toolchain& toolchain, const os::Command& nvcc,
                                const std::function<void(const Printed&)>& print) {
  if (switch_is_on("CUKIT_PLAIN"))
    return {.record = {.outcome = CompileOutcome::Passthrough, .why = "CUKIT_PLAIN is set"}};
  CompileReport report = reported_compile(
      nvcc, *engine_for(toolchain, nvcc),
      {os::is_terminal(os::Stream::Err),
       [&](const Paths& sources) { return base_folder_for(sources, toolchain.engine); }, print});
  for (const std::string& note : report.notes) print_note("cukit: note: " + note);
  return report;
}

os::Completed hand_over_to_nvcc(const os::Command& nvcc, const CompileReport& report) {
  os::Completed run = os::capture(
      nvcc, {.stderr_as_terminal = os::is_terminal(os::Stream::Err), .input = os::Input::Inherited});
  if (run.ending == os::Ending::Lost) throw Error("cannot collect what nvcc printed", "set CUKIT_PLAIN=1");
  Printed rest{run.out, run.err};
  for (const Printed& shown : report.printed) {
    if (rest.out.starts_with(shown.out)) rest.out.erase(0, shown.out.size());
    if (rest.err.starts_with(shown.err)) rest.err.erase(0, shown.err.size());
  }
  print_tool_output(rest);
  return run;
}

int run_drop_in(const Strings& arguments) {
  if (arguments == Strings{"-config"}) {
    reconfigure(print_note);
    return 0;
  }
  const Toolchain toolchain = active_toolchain(print_note);
  const Strings words = with_unwrapped_compiler(arguments);
  if (current_build()) return run_nvcc_step(*current_build(), toolchain, words);
  refuse_toolkit_mix(whole_invocation(words), toolchain.toolkit);
  return act_as_nvcc(toolchain, nvcc_command(toolchain, words));
}

int run_launcher(const Path& nvcc, const Strings& arguments) {
  if (const std::optional<Build>& build = current_build()) {
    const Path own = build->cuda_home / "bin/nvcc";
    if (nvcc == "/usr/local/cuda/bin/nvcc" || nvcc == own)
      os::replace_process({own, arguments, variables_to_rejoin_build()});
  }
  const std::optional<Path> program = nvcc.has_parent_path() ? nvcc : find_on_path(nvcc.string());
  if (!program || !is_file(*program)) {
    throw Error(formatted("there is no compiler at {}", nvcc),
                "`cukit detect` lists the toolkits on this machine", ExitCode::NoToolchain);
  }
  if (real_path(*program) == real_path(os::current_executable())) return run_drop_in(arguments);
  // The profile's host compiler and flags were proven for its own toolkit only.
  const std::optional<Toolchain> toolchain =
      toolchain_with(*program, whole_invocation(arguments).host_compiler().has_value(), print_note);
  os::Command command = toolchain ? nvcc_command(*toolchain, arguments) : os::Command{.arguments = arguments};
  command.program = *program;
  return act_as_nvcc(toolchain.value_or(Toolchain()), command);
}

}  // namespace cukit::cli
