#include "cli/help.hpp"

#include <array>

#include "base/console.hpp"
#include "base/text.hpp"

namespace cukit::cli {
namespace {

std::string help_section(std::string_view heading, const std::vector<Strings>& rows) {
  if (rows.empty()) return "";
  return formatted("\n\n{}\n{}", styled(heading, Style::Bold), aligned_table(rows, "  "));
}

}  // namespace

std::string usage_line(const Command& command, const std::string& title) {
  std::string line = title;
  if (!command.subcommands.empty()) line += " COMMAND";
  if (!command.options.empty()) line += " [OPTIONS]";
  const Count count = command.operands.count;
  const std::string operands =
      command.operands.name + (count == Count::Any || count == Count::AtLeastOne ? "..." : "");
  if (count == Count::One || count == Count::AtLeastOne) line += " " + operands;
  if (count == Count::AtMostOne || count == Count::Any) line += " [" + operands + "]";
  if (!command.trailing.empty()) line += " [-- " + command.trailing + "]";
  return line;
}

std::vector<Strings> argument_terms(const Command& command) {
  std::vector<Strings> terms;
  if (!command.operands.help.empty()) terms.push_back({command.operands.name, command.operands.help});
  for (const Option& option : command.options) {
    const std::string alias = option.alias.empty() ? "" : option.alias + ", ";
    const std::string value = option.value.empty() ? "" : " " + option.value;
    const std::string choices = option.choices.empty() ? "" : " (" + join(option.choices, ", ") + ")";
    terms.push_back({alias + option.name + value, option.help + choices});
  }
  return terms;
}

std::string program_help(const std::vector<Command>& commands) {
  constexpr std::array kHeadings = {"Set up:", "Compile:", "Diagnose:", "Install:", "Other:"};
  std::string text = "cukit finds, installs, checks and drives CUDA toolchains.";
  text += help_section("Usage:", {{"cukit COMMAND [ARGS...]"},
                                  {"cukit FILE.cu", "compile to PTX"},
                                  {"cukit /path/to/nvcc ARGS...", "run that nvcc's job, faster"}});
  for (std::size_t topic = 0; topic < kHeadings.size(); ++topic) {
    std::vector<Strings> rows;
    for (const Command& command : commands) {
      if (command.topic == static_cast<Topic>(topic))
        rows.push_back({formatted("{:<11}", command.name), command.summary});
    }
    text += help_section(kHeadings[topic], rows);
  }
  return text + "\n\n`cukit help COMMAND` describes one command; `cukit --version` prints the version.";
}

std::string command_help(const Command& command, const std::string& title) {
  std::vector<Strings> subcommands;
  subcommands.reserve(command.subcommands.size());
  for (const Command& subcommand : command.subcommands)
    subcommands.push_back({subcommand.name, subcommand.summary});
  return command.summary + help_section("Usage:", {{usage_line(command, title)}}) +
         help_section("Commands:", subcommands) + help_section("Arguments:", argument_terms(command)) +
         help_section("Example:", {{command.example}});
}

}  // namespace cukit::cli
