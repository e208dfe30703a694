#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/finding_output.hpp"
#include "cli/profile_output.hpp"
#include "os/system.hpp"
#include "profile/shim.hpp"
#include "run/remote/cluster.hpp"
#include "setup/build_environment.hpp"

namespace cukit::cli {
namespace {

int run_exec(const Arguments& arguments) {
  Strings words = arguments.operands;
  if (words.empty() == arguments.trailing.empty()) {
    throw Error("`cukit exec` needs one command, after `--`", "for example: cukit exec -- make -j",
                ExitCode::Usage);
  }
  append(words, arguments.trailing);
  const ResolvedProfile resolved = requested_profile(arguments, words);
  const DropIn drop_in = make_shim(resolved.profile, resolved.toolchain);
  Exports exports = build_exports(resolved.toolchain, drop_in);
  words = with_machine_file(std::move(words), drop_in);
  exports.variables.merge(compiler_defaults(resolved.toolchain.host));
  if (!setting("CUKIT_BASE_DIR")) exports.variables["CUKIT_BASE_DIR"] = "auto";
  if (const std::optional<Cluster> cluster = Cluster::from_settings()) cluster->forget_failures();
  run_and_explain({.program = words.front(),
                   .arguments = Strings(words.begin() + 1, words.end()),
                   .environment = applied_exports(exports)},
                  resolved.toolchain.toolkit);
}

Command describe_exec() {
  return {
      .name = "exec",
      .topic = Topic::Compile,
      .summary = "Run a command for which nvcc and CUDA_HOME are the profile's, through cukit",
      .example = "cukit exec -- make -j",
      .operands = {"PROGRAM", Count::Any},
      .options = {profile_option(),
                  {"--cuda", "V|PATH", "another toolkit, for this command alone"},
                  {"--host", "SPEC|PATH", "another host compiler, for this command alone"},
                  allow_unsupported_option()},
      .trailing = "COMMAND...",
      .run = run_exec,
  };
}

const Registration kExecCommand(describe_exec);

}  // namespace
}  // namespace cukit::cli
