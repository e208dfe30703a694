#include "cli/dispatch.hpp"

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/notes.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cli/build_steps.hpp"
#include "cli/drop_in.hpp"
#include "cli/help.hpp"
#include "cli/host_compile.hpp"
#include "cli/parser.hpp"
#include "detect/toolkit_layout.hpp"
#include "exec/compiler_wrappers.hpp"
#include "os/files.hpp"
#include "os/interrupt.hpp"
#include "os/system.hpp"
#include "profile/windows_shim.hpp"

namespace cukit::cli {
namespace {

bool is_help_option(const std::string& word) { return word == "--help" || word == "-h"; }

const Command& command_named(const std::vector<Command>& commands, const std::string& name,
                             const std::string& title) {
  const auto found = std::ranges::find(commands, name, &Command::name);
  if (found != commands.end()) return *found;
  Strings names;
  for (const Command& command : commands) names.push_back(command.name);
  const std::optional<std::string> meant = closest_match(name, names);
  throw Error(formatted("`{}` has no command `{}`", title, name),
              meant ? formatted("did you mean `{} {}`?", title, *meant) : formatted("see `{} --help`", title),
              ExitCode::Usage);
}

int run_one_of(const std::vector<Command>& commands, const std::string& parent, Strings words,
               bool help_only) {
  const Command& command = command_named(commands, words.front(), parent);
  const std::string title = parent + " " + command.name;
  words.erase(words.begin());
  if (!command.subcommands.empty() && !words.empty() && !is_help_option(words.front())) {
    return run_one_of(command.subcommands, title, std::move(words), help_only);
  }
  if (help_only ||
      (!command.verbatim && std::any_of(words.begin(), std::ranges::find(words, "--"), is_help_option))) {
    print_line(command_help(command, title));
    return 0;
  }
  if (command.run == nullptr) {
    print_note(command_help(command, title));
    return static_cast<int>(ExitCode::Usage);
  }
  return command.run(parse_arguments(command, title, std::move(words)));
}

// Whether a program's name is that of nvcc, or of cukit standing in for it.
bool is_nvcc_name(const Path& program) {
  const std::string name = lower_case(program.filename().string());
  return has(Strings{"nvcc", "nvcc.exe", "cukit-nvcc", "cukit-nvcc.exe"}, name);
}

void note_unknown_variables(bool runs_often) {
  for (const std::string& note : unknown_variables()) {
    // Asking also keeps the compiles under `cukit exec` from repeating it.
    if (is_new_note(note) || !runs_often) print_note("cukit: note: " + note);
  }
}

int dispatch(Strings words) {
  const bool started_as_nvcc = is_nvcc_name(words.front());
  words.erase(words.begin());
  const bool is_wrapper = words.size() >= 3 && words[0] == kHostCompilerOption;
  if (is_wrapper || Path(os::variable("CUKIT_PROFILE").value_or("")).filename() == kShimProfile)
    find_build_above();
  step_out_of_build();
  if (is_wrapper) return run_host_step(words[1], words[2], {words.begin() + 3, words.end()});
  if (words.size() == 2 && words[0] == "--provide-for") return provide_for_project(words[1]);
  const Path first = words.empty() ? "" : words.front();
  note_unknown_variables(started_as_nvcc || is_nvcc_name(first) || is_host_compiler_name(first) ||
                         first == "hook");
  if (started_as_nvcc && os::is_windows()) adopt_profile_of_shim();
  if (started_as_nvcc) return run_drop_in(words);
  if (first == "nvcc") return run_drop_in({words.begin() + 1, words.end()});
  if (is_host_compiler_name(first)) return run_host_launcher(first, {words.begin() + 1, words.end()});
  if (first.extension() == ".cu") {
    words.insert(words.begin(), {"build", "--emit", "ptx"});
  } else if (is_nvcc_name(first) || (first.has_parent_path() && os::is_executable(first))) {
    return run_launcher(first, {words.begin() + 1, words.end()});
  }
  if (!words.empty() && (words.front() == "--version" || words.front() == "-V")) {
    print_line("cukit " CUKIT_VERSION);
    return 0;
  }
  const std::vector<Command> commands = Registration::all_commands();
  const bool help_only = !words.empty() && (words.front() == "help" || is_help_option(words.front()));
  if (help_only) words.erase(words.begin());
  if (!words.empty()) return run_one_of(commands, "cukit", std::move(words), help_only);
  (help_only ? print_line : print_note)(program_help(commands));
  return static_cast<int>(help_only ? ExitCode::Done : ExitCode::Usage);
}

}  // namespace

int run_program(Strings words) {
  os::prepare_terminal();
  os::catch_interrupts();
  ExitCode failure = ExitCode::Failed;
  try {
    const int exit_code = dispatch(std::move(words));
    os::throw_if_interrupted();
    return exit_code;
  } catch (const Error& error) {
    if (!os::interrupted()) print_error(error.what(), error.hint());
    failure = error.code();
  } catch (const std::exception& error) {
    if (!os::interrupted()) print_error(error.what(), "");
  }
  if (os::interrupted()) os::exit_as_interrupted();
  return static_cast<int>(failure);
}

}  // namespace cukit::cli
