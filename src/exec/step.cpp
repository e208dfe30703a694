#include "exec/step.hpp"

#include "base/files.hpp"
#include "base/notes.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"
#include "detect/names.hpp"
#include "detect/toolkit_layout.hpp"
#include "doctor/explain.hpp"
#include "exec/cures.hpp"
#include "exec/journal.hpp"
#include "install/wheels/linked_toolkit.hpp"
#include "os/terminal.hpp"
#include "profile/profile_folder.hpp"
#include "profile/shim.hpp"
#include "setup/resolve.hpp"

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

}  // namespace

void note_repair(const Build& build, const std::string& phrase) {
  record(build, Event::Repair, phrase);
  if (build.id.empty() && is_new_note(phrase)) os::write(os::Stream::Err, repair_note({phrase}) + "\n");
}

void refuse_other_release(const Build& build, const Toolkit& toolkit) {
  if (build.folder_release.empty() || build.folder_release == toolkit.version.first(2).string()) return;
  throw Error(formatted("this build was configured with {}, and its folder now uses CUDA {}",
                        title_of(toolkit), build.folder_release),
              "clean it and configure it afresh inside `cukit exec`, so that it does not mix the two",
              ExitCode::NoToolchain);
}

bool provide_components(const Build& build, const Strings& components, const Prompts& prompts) {
  try {
    const auto resolve = [&] {
      const Path file = build.cuda_home / kShimProfile;
      return resolve_profile({file.string(), file}, read_profile(file), prompts.notify);
    };
    const Toolkit toolkit = resolve().toolchain.toolkit;
    const Strings missing = missing_components(toolkit, components);
    if (missing.empty()) return true;
    const std::optional<Installed> installed = install_behind(toolkit);
    if (!installed || !prompts.install({plan_growth(*installed, missing)})) return false;
    for (const std::string& component : missing) record(build, Event::Component, component);
    const ResolvedProfile grown = resolve();
    make_shim(grown.profile, grown.toolchain);
    return true;
  } catch (const Error& error) {
    prompts.notify(formatted("cukit: note: {}", error.what()));
    return false;
  }
}

bool may_need_second_try(const Build& build, const Strings& arguments) {
  const int year = year_asked_for(arguments);
  return build.may_install || (build.repairs && year != 0 && year < 2017);
}

std::optional<std::string> standard_to_raise_to(const Strings& arguments, std::string_view messages) {
  const int asked = year_asked_for(arguments);
  int needed = 0;
  for (const std::string_view line : lines_of(messages)) {
    const std::string lower = lower_case(line);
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

os::Completed run_curing(const Build& build, const Toolkit& toolkit, Strings arguments,
                         const Prompts& prompts,
                         const std::function<os::Completed(const Strings&)>& attempt) {
  Strings tried;
  std::string raised;
  while (true) {
    os::Completed result = attempt(arguments);
    if (result.succeeded() && !raised.empty()) note_repair(build, raised);
    if (result.succeeded() || result.ending != os::Ending::Exited) return result;
    const std::string messages = result.out + result.err;
    if (const auto standard = build.repairs ? standard_to_raise_to(arguments, messages) : std::nullopt) {
      raised = formatted("raised -std to {}, which a header needs", *standard);
      for_each_standard(arguments, [&](std::string& word, std::size_t start) {
        word.replace(word.find("++", start) + 2, 2, standard->substr(3));
      });
      continue;
    }
    if (!build.may_install) return result;
    Strings components = cure_in(explain(messages, {.profile_toolkit = toolkit}), messages).components;
    std::erase_if(components, [&](const std::string& component) { return has(tried, component); });
    if (components.empty() || !provide_components(build, components, prompts)) return result;
    append(tried, components);
  }
}

}  // namespace cukit
