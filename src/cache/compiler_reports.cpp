#include "cache/compiler_reports.hpp"

#include "base/text.hpp"

namespace cukit {
namespace {

// Clang quotes the program; GCC does not, and starts its arguments with a dash.
Path program_of(std::string_view command) {
  if (command.starts_with('"')) return command.substr(1, command.find('"', 1) - 1);
  return command.substr(0, command.find(" -"));
}

}  // namespace

std::optional<CompilerSurvey> parse_survey(std::string_view verbose_output) {
  CompilerSurvey survey;
  bool in_search_list = false;
  bool is_for_brackets = false;
  bool saw_search_list = false;
  for (const std::string_view line : lines_of(verbose_output)) {
    if (line.ends_with("search starts here:") || line == "End of search list.") {
      in_search_list = line.ends_with(':');
      is_for_brackets = contains(line, "<...>");
      saw_search_list = true;
    } else if (in_search_list) {
      survey.header_folders.emplace_back(line.substr(line.starts_with(' ') ? 1 : 0));
      if (is_for_brackets) survey.search_order.push_back(survey.header_folders.back());
    } else if (line.starts_with("ignoring ") && line.ends_with('"')) {
      const std::size_t start = line.find('"') + 1;
      survey.header_folders.emplace_back(line.substr(start, line.size() - start - 1));
    } else if (line.starts_with(' ') && !line.starts_with("  ") && contains(line, " -")) {
      survey.programs.push_back(program_of(line.substr(1)));
    }
    for (const std::string_view label : {"Reading specs from ", "Configuration file: "}) {
      if (line.starts_with(label)) survey.programs.emplace_back(line.substr(label.size()));
    }
  }
  return saw_search_list ? std::optional(std::move(survey)) : std::nullopt;
}

Paths parse_make_rule(std::string_view rule) {
  Paths files;
  std::string word;
  bool past_target = false;
  const auto end_word = [&] {
    if (past_target && !word.empty()) files.emplace_back(word);
    past_target = past_target || word.ends_with(':');
    word.clear();
  };
  for (std::size_t at = 0; at < rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\\t" || pair == "\\#" || pair == "\\:" || pair == "$$") {
      word += rule[++at];
    } else if (pair == "\\\n" || rule[at] == ' ' || rule[at] == '\n') {
      end_word();
    } else {
      word += rule[at];
    }
  }
  end_word();
  return files;
}

}  // namespace cukit
