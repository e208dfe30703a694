#include "base/console.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/finding_output.hpp"
#include "cli/install_prompts.hpp"
#include "cli/profile_output.hpp"
#include "detect/architectures.hpp"
#include "detect/image_choice.hpp"
#include "doctor/explain.hpp"
#include "doctor/interactive.hpp"
#include "exec/session.hpp"
#include "os/interrupt.hpp"
#include "os/output_relay.hpp"
#include "os/system.hpp"
#include "run/remote/cluster.hpp"

namespace cukit::cli {
namespace {

constexpr int kMostReruns = 2;

// The user's own command line, with --yes.
std::string command_with_consent(const Arguments& arguments, const Strings& command) {
  Strings words = {"cukit", "exec", "--yes"};
  for (const auto& [option, values] : arguments.options) {
    if (option == "--yes") continue;
    for (const std::string& value : values)
      append(words, value.empty() ? Strings{option} : Strings{option, value});
  }
  words.emplace_back("--");
  append(words, command);
  for (std::string& word : words) word = shell_quoted(word);
  return join(words, " ");
}

std::string no_cure_sentence(const std::vector<ExplainedFinding>& findings) {
  const std::optional<SourceLine> fault = findings.empty() ? std::nullopt : findings.front().source_line;
  return formatted("no toolkit, component or compiler that cukit can get cures this.{}",
                   fault && !contains(fault->file, ".cudafe1.")
                       ? formatted(" The fault is at {}:{}.", fault->file, fault->line)
                       : "");
}

class Exec {
 public:
  Exec(const Arguments& arguments, const Strings& command)
      : consents_(arguments.has("--yes")),
        with_consent_(command_with_consent(arguments, command)),
        session_({command,
                  {.cuda = arguments.value("--cuda").value_or(""),
                   .host = arguments.value("--host").value_or(""),
                   .allow_unsupported = arguments.has("--allow-unsupported")},
                  architecture_list(arguments.values("--add-arch"))},
                 prompts()),
        is_interactive_(os::is_terminal(os::Stream::In) &&
                        is_interactive({command.front(), {command.begin() + 1, command.end()}})) {}

  int run() {
    if (const std::optional<Cluster> cluster = Cluster::from_settings()) cluster->forget_failures();
    const bool shows_progress = !switch_is_off("CUKIT_PROGRESS");
    for (int reruns = 0;; ++reruns) {
      const os::Command command = session_.begin_build(consents_, is_interactive_);
      if (is_interactive_) os::replace_process(command);
      const os::Relayed run =
          os::run_with_relay(command, [&] { return shows_progress ? session_.progress().status() : ""; });
      try {
        if (run.exit_code != 0 && cures(run, reruns < kMostReruns && !run.had_input)) continue;
        for (const std::string& note : session_.end_build(run.exit_code == 0)) print_note(note);
      } catch (const std::exception& problem) {
        // The exit code must stay the command's.
        if (!os::interrupted()) print_warning(formatted("cannot explain the failure: {}", problem.what()));
      }
      return run.exit_code;
    }
  }

 private:
  // The first download that the user agrees to stands for the rest.
  Prompts prompts() {
    Prompts prompts = install_prompts(consents_);
    prompts.how_to_consent = formatted("run `{}`", with_consent_);
    prompts.install = [this](const std::vector<InstallPlan>& plans) {
      install_plans(plans, std::nullopt, consents_);
      return consents_ = true;
    };
    return prompts;
  }

  // Returns whether the command should run again. If not, the user has been told why it failed.
  bool cures(const os::Relayed& run, bool may_rerun) {
    const std::vector<ExplainedFinding> findings =
        explain(with_source_lines(run.output), {.profile_toolkit = session_.toolkit()});
    const Cure cure = cure_in(findings, run.output);
    const std::string effect = session_.effect_of(cure);
    const auto explain_failure = [&](const std::string& ending) {
      if (!findings.empty()) print_note("\ncukit: " + findings_text(findings, os::Stream::Err));
      if (!findings.empty() || !effect.empty()) print_note("cukit: " + ending);
      return false;
    };
    if (effect.empty()) return explain_failure(no_cure_sentence(findings));
    if (!may_rerun || (!consents_ && (!can_ask() || switch_is_on("CUKIT_OFFLINE")))) {
      // One command does all that the cure takes, so it stands in for the finding's own advice.
      const std::string advice = formatted("run `{}` to {} and build again", with_consent_, effect);
      std::vector<ExplainedFinding> advised = findings;
      for (ExplainedFinding& finding : advised) finding.fix = finding.cure ? advice : finding.fix;
      if (!advised.empty()) print_note("\ncukit: " + findings_text(advised, os::Stream::Err));
      if (std::ranges::none_of(advised, [](const ExplainedFinding& one) { return one.cure.has_value(); }))
        print_note("cukit: " + advice);
      return false;
    }
    const std::string cause = findings.empty() ? "the build needs it" : findings.front().cause;
    if (!consents_) {
      print_note("\ncukit: " + cause);
      consents_ = confirm(
          formatted("May cukit {}, accept the licences of what that takes, and run the command again?",
                    effect),
          true);
      if (!consents_) return false;
    }
    try {
      session_.end_build(false);
      session_.carry_out(cure, cause.substr(0, cause.find_last_not_of('.') + 1));
    } catch (const Error& error) {
      return explain_failure(formatted("cannot cure this: {}{}{}", error.what(),
                                       error.hint().empty() ? "" : "; ", error.hint()));
    }
    print_note("cukit: running the command again.");
    return true;
  }

  bool consents_;
  std::string with_consent_;
  ExecSession session_;
  bool is_interactive_;
};

int run_exec(const Arguments& arguments) {
  Strings words = arguments.operands;
  if (words.empty() == arguments.trailing.empty()) {
    throw Error("`cukit exec` needs one command, after `--`", "for example: cukit exec -- make -j",
                ExitCode::Usage);
  }
  append(words, arguments.trailing);
  if (const auto name = arguments.value("--profile")) os::set_variable("CUKIT_PROFILE", name);
  if (arguments.has("--only-arch"))
    os::set_variable("CUKIT_ONLY_ARCH", join(arguments.values("--only-arch"), ","));
  // A mistake in the list is better reported now than by each compile.
  only_architectures({});
  return Exec(arguments, words).run();
}

Command describe_exec() {
  return {
      .name = "exec",
      .topic = Topic::Compile,
      .summary = "Run a command for which nvcc and CUDA_HOME are the profile's, through cukit",
      .example = "cukit exec -- make -j",
      .operands = {"PROGRAM", Count::Any},
      .options = {{"--yes", "", "install what the build needs, and run it again after a cure", {}, "-y"},
                  {"--add-arch", "LIST", "also build for these GPU architectures, or for `native`"},
                  {"--only-arch", "LIST",
                   "build only the device code that these GPUs, or `native`, would load"},
                  profile_option(),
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
