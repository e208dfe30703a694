#include "driver/nvcc/dependency_file.hpp"

#include <set>

#include "base/text.hpp"

namespace cukit {
namespace {

// nvcc escapes spaces and nothing else, and turns the preprocessor's doubled backslashes around.
std::string in_rule(std::string_view file) { return replace_all(replace_all(file, "\\\\", "/"), " ", "\\ "); }

// Calls `visit` with the name and flags of every `# 1 "name" 1 ...`, which marks the start of an included
// file.
template <typename Visit>
void for_each_included_file(std::string_view text, const Visit& visit) {
  constexpr std::string_view kMarker = "\n# 1 \"";
  for (std::size_t at = text.find(kMarker); at != std::string_view::npos; at = text.find(kMarker, at + 1)) {
    std::string_view line = text.substr(at + kMarker.size());
    line = line.substr(0, line.find('\n'));
    const std::size_t quote = line.rfind('"');
    const std::string_view flags = line.substr(quote + 1);
    if (flags.starts_with(" 1") && !line.starts_with('<')) visit(line.substr(0, quote), flags);
  }
}

}  // namespace

DependencyStyle dependency_style(const Invocation& invocation, const Path& source) {
  const std::string output = invocation.value("--output-file").value_or(source.stem().string() + ".o");
  const std::optional<std::string> folder = invocation.value("--output-directory");
  return {
      .target = (folder ? *folder + "/" : "") + invocation.value("--dependency-target-name").value_or(output),
      .system_headers = !invocation.has("--generate-nonsystem-dependencies-with-compile"),
      .phony_targets = invocation.has("--generate-dependency-targets")};
}

std::string dependency_rule(const Strings& preprocessed, const Path& source, const DependencyStyle& style) {
  const std::string source_name = source.string();
  std::set<std::string_view> seen = {source_name};
  std::string rule = formatted("{} : {}", style.target, in_rule(source_name));
  std::string phony;
  for (const std::string& text : preprocessed) {
    for_each_included_file(text, [&](std::string_view file, std::string_view flags) {
      if ((!style.system_headers && contains(flags, "3")) || !seen.insert(file).second) return;
      rule += " \\\n    " + in_rule(file);
      phony += "\n" + in_rule(file) + ":\n";
    });
  }
  return rule + "\n" + (style.phony_targets ? phony : "");
}

}  // namespace cukit
