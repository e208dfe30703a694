#include "cli/manual_pages.hpp"

#include "base/text.hpp"
#include "cli/help.hpp"

namespace cukit::cli {
namespace {

// A name and its meaning.
using Term = Strings;

struct ManualEntry {
  std::string title;
  std::string usage;
  std::string summary;
  std::string example;
  std::vector<Term> arguments;
};

constexpr std::string_view kManualIntroduction =
    "cukit finds the CUDA toolkits and host compilers of a machine, installs what is missing without root, "
    "proves that a pair works, and compiles as a drop-in for nvcc. Started as `cukit-nvcc` it is "
    "`cukit nvcc`; `cukit /path/to/nvcc ARGS...` runs that nvcc's job, and `cukit FILE.cu` compiles to PTX. "
    "Results go to stdout, progress and notes to stderr. A flag beats the environment, which beats a "
    "project's cukit.toml, which beats the profile in use.";

std::vector<Term> manual_variables() {
  return {
      {"CUKIT_HOME", "one folder for all of cukit's state, in place of the XDG folders or %LOCALAPPDATA%"},
      {"CUKIT_PROFILE", "the profile to use, by name or as a file"},
      {"CUKIT_STORES", "further, read-only stores of toolkits and compilers, separated as PATH is"},
      {"CUKIT_CACHE=off", "compile without the cache"},
      {"CUKIT_CACHE=verify", "compile every cache hit again, and fail if the result differs"},
      {"CUKIT_CACHE_DIR", "the folder of the local compile cache"},
      {"CUKIT_BASE_DIR",
       "compile the paths below this folder as relative ones, so that checkouts share results"},
      {"CUKIT_REMOTE_CACHE", "a shared cache: http(s)://, grpc(s)://, s3:// or a folder"},
      {"CUKIT_REMOTE_CACHE_READONLY=1", "read the shared cache, and never write to it"},
      {"CUKIT_REMOTE_EXEC", "grpc(s)://HOST:PORT of a Remote Execution server, which runs cicc and ptxas"},
      {"CUKIT_PLAIN=1", "hand every command to nvcc unchanged"},
      {"CUKIT_JOBS", "the most stages to run at once"},
      {"CUKIT_OFFLINE=1", "use no network"},
      {"CUKIT_SOURCE", "the only source of toolkits to try"},
      {"CUKIT_MIRROR",
       "the address of every source; CUKIT_MIRROR_CONDA_FORGE, _PYPI, _NVIDIA and _MICROSOFT name one each"},
      {"CUKIT_TIMEOUT", "the seconds for which a server may stay silent"},
      {"NO_COLOR", "print no colours"}};
}

std::vector<Term> manual_exit_codes() {
  return {{"0", "done"},
          {"1", "the job failed; `nvcc`, `exec` and `run` return their child's code instead"},
          {"2", "the command line is wrong"},
          {"3", "there is no usable toolchain"}};
}

std::vector<ManualEntry> manual_entries(const std::vector<Command>& commands, const std::string& parent) {
  std::vector<ManualEntry> entries;
  for (const Command& command : commands) {
    const std::string title = parent + " " + command.name;
    append(entries, manual_entries(command.subcommands, title));
    if (command.run == nullptr) continue;
    entries.push_back(
        {title, usage_line(command, title), command.summary + ".", command.example, argument_terms(command)});
  }
  return entries;
}

// The leading \& keeps a line that starts with a dot from being read as a request.
std::string roff_line(std::string_view text) {
  return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "`", "") + "\n";
}

std::string roff_terms(const std::vector<Term>& terms) {
  std::string text;
  for (const Term& term : terms) text += ".TP\n.B\n" + roff_line(term[0]) + roff_line(term[1]);
  return text;
}

std::string markdown_terms(std::string_view heading, const std::vector<Term>& terms) {
  if (terms.empty()) return "";
  std::string text = formatted("\n| {} | meaning |\n| --- | --- |\n", heading);
  for (const Term& term : terms) {
    text += formatted("| `{}` | {} |\n", replace_all(term[0], "|", "\\|"), replace_all(term[1], "|", "\\|"));
  }
  return text;
}

}  // namespace

std::string man_page(const std::vector<Command>& commands) {
  std::string text = ".TH CUKIT 1 \"\" \"cukit " CUKIT_VERSION
                     "\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n"
                     "cukit \\- find, install, check and drive CUDA toolchains\n"
                     ".SH SYNOPSIS\n.B cukit\n.I COMMAND\n.RI [ ARGS ...]\n.SH DESCRIPTION\n" +
                     roff_line(kManualIntroduction) + ".SH COMMANDS\n";
  for (const ManualEntry& entry : manual_entries(commands, "cukit")) {
    text += ".SS\n" + roff_line(entry.usage) + roff_line(entry.summary) + roff_terms(entry.arguments) +
            ".PP\n" + roff_line("Example: " + entry.example);
  }
  return text + ".SH ENVIRONMENT\n" + roff_terms(manual_variables()) + ".SH EXIT STATUS\n" +
         roff_terms(manual_exit_codes());
}

std::string markdown_manual(const std::vector<Command>& commands) {
  std::string text = formatted("# Commands\n\n<!-- Made by `cukit manual --format markdown`. -->\n\n{}\n",
                               kManualIntroduction);
  for (const ManualEntry& entry : manual_entries(commands, "cukit")) {
    text += formatted("\n## {}\n\n{}\n\n    {}\n{}\nExample: `{}`\n", entry.title, entry.summary, entry.usage,
                      markdown_terms("argument", entry.arguments), entry.example);
  }
  return text + "\n## Environment\n" + markdown_terms("variable", manual_variables()) + "\n## Exit codes\n" +
         markdown_terms("code", manual_exit_codes());
}

}  // namespace cukit::cli
