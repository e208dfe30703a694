#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "exec/build.hpp"
#include "os/system.hpp"
#include "profile/powershell.hpp"
#include "setup/shell_hook.hpp"

namespace cukit::cli {
namespace {

struct HookedShell {
  std::string_view name;
  std::string_view hook;  // @ stands for this program
  std::string (*quoted)(std::string_view);
  std::string (*script)(const Exports&);
};

// Each may be run twice, and leaves the exit code of the user's last command as it was.
constexpr std::string_view kBashHook = R"sh(_cukit_hook() {
  local code=$?
  if [ -x @ ]; then eval "$(@ hook bash --update)"; fi
  return $code
}
case "${PROMPT_COMMAND[*]:-}" in
  *_cukit_hook*) ;;
  *) PROMPT_COMMAND="_cukit_hook${PROMPT_COMMAND:+;$PROMPT_COMMAND}" ;;
esac)sh";

constexpr std::string_view kZshHook = R"sh(_cukit_hook() {
  if [ -x @ ]; then eval "$(@ hook zsh --update)"; fi
}
autoload -Uz add-zsh-hook
add-zsh-hook precmd _cukit_hook
add-zsh-hook chpwd _cukit_hook)sh";

constexpr std::string_view kFishHook = R"sh(function _cukit_hook --on-event fish_prompt --on-variable PWD
  if test -x @
    @ hook fish --update | source
  end
end)sh";

constexpr std::string_view kPowershellHook = R"sh(if (-not (Test-Path variable:global:CukitPrompt)) {
  $global:CukitPrompt = $function:prompt
  function global:prompt {
    & $global:CukitPrompt
    $code = Get-Variable LASTEXITCODE -Scope Global -ValueOnly -ErrorAction Ignore
    if (Test-Path -LiteralPath @) {
      $changes = & @ hook powershell --update | Out-String
      if ($changes.Trim()) { Invoke-Expression $changes }
    }
    $global:LASTEXITCODE = $code
  }
})sh";

std::string powershell_word(std::string_view text) {
  return formatted("({})", powershell_text(std::string(text)));
}

constexpr std::array<HookedShell, 4> kHookedShells = {
    {{"bash", kBashHook, shell_quoted, sh_script},
     {"zsh", kZshHook, shell_quoted, sh_script},
     {"fish", kFishHook, fish_quoted, fish_script},
     {"powershell", kPowershellHook, powershell_word, powershell_script}}};

int run_hook(const Arguments& arguments) {
  const std::string name = lower_case(arguments.operands.front());
  const auto shell = std::ranges::find(kHookedShells, name, &HookedShell::name);
  if (shell == kHookedShells.end()) {
    throw Error(formatted("cukit has no hook for `{}`", arguments.operands.front()),
                "choose one of bash, zsh, fish, powershell", ExitCode::Usage);
  }
  if (!arguments.has("--update")) {
    print_line(replace_all(shell->hook, "@", shell->quoted(os::current_executable().string())));
  } else if (!current_build()) {  // a shell under `cukit exec` keeps the tools that it was given
    const Exports changes =
        changes_at_prompt([](std::string_view note) { print_note(formatted("cukit: {}", note)); });
    if (!changes.variables.empty()) print_line(shell->script(changes));
  }
  return 0;
}

Command describe_hook() {
  return {
      .name = "hook",
      .topic = Topic::SetUp,
      .summary = "Print a script that makes a shell follow each project's toolchain",
      .example = "eval \"$(cukit hook bash)\"",
      .operands = {"SHELL", Count::One, "bash, zsh, fish or powershell"},
      .options = {{"--update", "", "print the changes for this folder, as the script does at each prompt"}},
      .run = run_hook,
  };
}

const Registration kHookCommand(describe_hook);

}  // namespace
}  // namespace cukit::cli
