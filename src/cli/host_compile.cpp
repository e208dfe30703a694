#include "cli/host_compile.hpp"

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cache/facts.hpp"
#include "compile/compile.hpp"
#include "compile/host/engine.hpp"
#include "exec/compiler_wrappers.hpp"
#include "exec/progress.hpp"
#include "os/terminal.hpp"
#include "profile/ccache.hpp"
#include "setup/base_folder.hpp"

namespace cukit::cli {

std::optional<os::Completed> compile_host_file(const os::Command& command, const std::optional<Path>& nvcc) {
  const std::unique_ptr<HostEngine> engine = HostEngine::for_command(command);
  if (!engine || switch_is_on("CUKIT_PLAIN")) return std::nullopt;
  // ccache would keep an object with relative paths for the plain command.
  const auto base_folder = [](const Paths& sources) {
    const std::optional<BaseFolder> base = base_folder_for(sources, Engine::Nvcc);
    return base && base->is_named && is_under_ccache() ? std::nullopt : base;
  };
  const CompileReport report = reported_compile(
      command, *engine,
      {.to_terminal = os::is_terminal(os::Stream::Err), .base_folder = base_folder, .toolkit_nvcc = nvcc});
  for (const std::string& note : report.notes) print_note("cukit: note: " + note);
  if (report.record.outcome == CompileOutcome::Passthrough) return std::nullopt;
  return report.completed();
}

int release_messages(const os::Completed& run) {
  if (run.ending == os::Ending::Lost) throw Error("cannot collect what the compiler printed");
  os::write(os::Stream::Out, run.out);
  os::write(os::Stream::Err, run.err);
  return run.exit_code;
}

bool is_host_compiler_name(const Path& program) {
  // The name is looked at first, since most words that come here are cukit's own commands.
  const std::string name = program.filename().string();
  if (!contains(name, "cc") && !contains(name, "++") && !contains(name, "clang")) return false;
  return program.extension() != ".cu" && std::ranges::any_of(split(name, "-"), [](const std::string& part) {
           return has(cache_facts().drivers, part);
         });
}

int run_host_launcher(const Path& compiler, const Strings& arguments) {
  // Within a build, the compiler's wrapper comes back to cukit.
  if (current_build() && (!compiler.has_parent_path() || wrapped_compiler(compiler)))
    os::replace_process({compiler, arguments, variables_to_rejoin_build()});
  const std::optional<Path> program = compiler.has_parent_path() ? compiler : find_on_path(compiler.string());
  if (!program || !is_file(*program)) {
    throw Error(formatted("there is no compiler at {}", compiler),
                "`cukit detect` lists the compilers on this machine", ExitCode::NoToolchain);
  }
  const bool is_redirected = current_build() && current_build()->includes_fixed_path;
  if (const auto run = is_redirected ? std::nullopt : compile_host_file({*program, arguments}, std::nullopt))
    return release_messages(*run);
  os::replace_process({*program, arguments, variables_to_rejoin_build()});
}

}  // namespace cukit::cli
