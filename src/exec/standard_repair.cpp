#include "exec/standard_repair.hpp"

#include <map>

#include "base/facts.hpp"
#include "base/text.hpp"
#include "compat/log_lines.hpp"
#include "compat/log_text.hpp"
#include "exec/step.hpp"
#include "exec/unknown_name.hpp"

namespace cukit {
namespace {

// The year of "c++14" or "gnu++0x"; zero for any other word.
int year_of_standard(std::string_view name) {
  const std::size_t sign = name.find("++");
  if (sign == std::string_view::npos || (!name.starts_with("c++") && !name.starts_with("gnu++"))) return 0;
  const std::map<std::string_view, int> early = {
      {"98", 1998}, {"0x", 2011}, {"1y", 2014}, {"1z", 2017}, {"2a", 2020}};
  const std::string_view digits = trim(name.substr(sign + 2, 3)).substr(0, 2);
  if (early.contains(digits)) return early.at(digits);
  return parse_integer(digits) ? 2000 + static_cast<int>(*parse_integer(digits)) : 0;
}

// Calls `visit` with each word that names a C++ standard, and the place of that name in it.
template <typename Words, typename Visit>
void for_each_standard(Words& words, const Visit& visit) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::size_t option = words[index].find("-std=");
    const bool is_value = index > 0 && (words[index - 1] == "-std" || words[index - 1] == "--std");
    const std::size_t start = is_value ? 0 : option + 5;
    if ((is_value || option != std::string::npos) && year_of_standard(words[index].substr(start)) != 0)
      visit(words[index], start);
  }
}

int year_asked_for(const Strings& arguments) {
  int year = 0;
  for_each_standard(arguments, [&](const std::string& word, std::size_t start) {
    year = year_of_standard(word.substr(start));
  });
  return year;
}

// The year of the standard whose name a library's header misses, as PyTorch's do under the -std=c++17 of an
// older extension. Zero for any other line.
int year_that_header_uses(std::string_view line) {
  const std::string name = unknown_name(line);
  if (name.empty() || !contains(line.substr(0, line.find("error")), "/include/")) return 0;
  static const toml::table kFacts = load_facts("standard_names");
  const TomlReader standards(kFacts);
  for (const std::string& standard : standards.keys()) {
    if (has(standards.texts(standard), name)) return year_of_standard(standard);
  }
  return 0;
}

bool refuses_older_code(std::string_view messages) {
  const LogText log(messages);
  return std::ranges::any_of(
      Strings{"error*dynamic exception specifications", "error*byte is ambiguous",
              "error*does not allow register", "error*operator++ is forbidden in C++17"},
      [&](const std::string& pattern) { return log.find(pattern).has_value(); });
}

}  // namespace

bool names_old_standard(const Strings& arguments) {
  const int year = year_asked_for(arguments);
  return year != 0 && year < 2017;
}

std::optional<std::string> standard_to_raise_to(const Strings& arguments, std::string_view messages) {
  const int asked = year_asked_for(arguments);
  int needed = 0;
  std::string buffer;
  for (const std::string_view line : lines_of(messages)) {
    const std::string_view plain = without_codes(line, buffer);
    needed = std::max(needed, year_that_header_uses(plain));
    const std::string lower = lower_case(plain);
    // An ordinary error is the project's to mend. A header that states its need says so in one of these.
    if (!contains(lower, "error") ||
        (!contains(lower, "#error") && !contains(lower, "static assert") && !contains(lower, "require")))
      continue;
    for (std::size_t at = lower.find("c++"); at != std::string::npos; at = lower.find("c++", at + 1))
      needed = std::max(needed, year_of_standard(lower.substr(at)));
  }
  if (asked == 0 || needed <= asked || needed > 2020) return std::nullopt;
  return formatted("c++{}", needed % 100);
}

std::string repair_standard(Strings& arguments, std::string_view messages, const std::string& older) {
  if (year_asked_for(arguments) == 0 && !is_trial_of_build_system(arguments) &&
      refuses_older_code(messages)) {
    arguments.push_back("-std=" + older);
    return "used C++14 for code that C++17 refuses";
  }
  const std::optional<std::string> standard = standard_to_raise_to(arguments, messages);
  if (!standard) return "";
  for_each_standard(arguments, [&](std::string& word, std::size_t start) {
    word.replace(word.find("++", start) + 2, 2, standard->substr(3));
  });
  return formatted("raised -std to {}, which a header needs", *standard);
}

}  // namespace cukit
