#include "setup/architecture_choice.hpp"

#include "base/facts.hpp"
#include "base/text.hpp"
#include "compat/releases.hpp"
#include "compile/arguments/build_request.hpp"
#include "detect/architectures.hpp"
#include "detect/detect.hpp"
#include "setup/tool_request.hpp"

namespace cukit {
namespace {

// A release that the table lacks is taken to be like the one before it.
std::vector<int> known_architectures(const Version& cuda) {
  std::vector<int> known;
  for (const Release& release : known_releases()) {
    if (release.cuda <= cuda.first(2) && !release.architectures.empty()) known = release.architectures;
  }
  return known;
}

Strings with_newest_ptx(const std::vector<int>& numbers) {
  Strings names;
  int ptx = numbers.empty() ? 0 : numbers.front();
  for (const int number : numbers) {
    names.push_back(formatted("sm_{}", number));
    if (number % 10 == 0) ptx = number;
  }
  if (ptx != 0) names.push_back(formatted("compute_{}", ptx));
  return names;
}

Strings meaning_of_keyword(const std::string& keyword, const Toolchain& toolchain) {
  const Version& cuda = toolchain.toolkit.version;
  std::vector<int> numbers = known_architectures(cuda);
  if (keyword == "native") return architectures_for(devices_for(toolchain.host).gpus, architectures_of(cuda));
  if (keyword == "all-major" && !numbers.empty()) {
    std::erase_if(numbers,
                  [oldest = numbers.front()](int number) { return number % 10 != 0 && number != oldest; });
  }
  return with_newest_ptx(numbers);
}

}  // namespace

Strings expanded_architectures(const Strings& architectures, const Toolchain& toolchain) {
  Strings names;
  for (const std::string& word : architectures)
    append(names, is_architecture_keyword(word) ? meaning_of_keyword(word, toolchain) : Strings{word});
  return architectures_named(names);
}

Strings checked_architectures(const Strings& architectures, const Toolchain& toolchain) {
  if (const std::string shortfall = toolkit_shortfall(toolchain.toolkit, {.architectures = architectures});
      !shortfall.empty()) {
    throw Error(shortfall,
                formatted("run `cukit setup --arch {}` for a toolkit that can", join(architectures, ",")),
                ExitCode::NoToolchain);
  }
  return expanded_architectures(architectures, toolchain);
}

Strings architectures_for_build_tools(const Toolchain& toolchain) {
  if (!toolchain.architectures.empty() || !devices_for(toolchain.host).gpus.empty())
    return toolchain.architectures;
  return usual_architectures(toolchain);
}

Strings usual_architectures(const Toolchain& toolchain) {
  const toml::table facts = load_facts("gpus");
  const std::vector<std::int64_t> usual = TomlReader(facts).integers("usual");
  std::vector<int> numbers = known_architectures(toolchain.toolkit.version);
  std::erase_if(numbers, [&](int number) { return !has(usual, number); });
  return numbers.empty() ? meaning_of_keyword("all-major", toolchain) : with_newest_ptx(numbers);
}

}  // namespace cukit
