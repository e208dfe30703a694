#include "base/console.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/completion_scripts.hpp"

namespace cukit::cli {
namespace {

int run_completions(const Arguments& arguments) {
  const std::map<std::string, std::string (*)(const std::vector<Command>&)> scripts = {
      {"bash", bash_completion},
      {"zsh", zsh_completion},
      {"fish", fish_completion},
      {"powershell", powershell_completion}};
  const auto script = scripts.find(lower_case(arguments.operands.front()));
  if (script == scripts.end()) {
    throw Error(formatted("cukit has no completions for `{}`", arguments.operands.front()),
                "choose one of bash, zsh, fish, powershell", ExitCode::Usage);
  }
  print_line(script->second(Registration::all_commands()));
  return 0;
}

Command describe_completions() {
  return {
      .name = "completions",
      .summary = "Print tab completion for a shell",
      .example = "source <(cukit completions bash)",
      .operands = {"SHELL", Count::One, "bash, zsh, fish or powershell"},
      .run = run_completions,
  };
}

const Registration kCompletionsCommand(describe_completions);

}  // namespace
}  // namespace cukit::cli
