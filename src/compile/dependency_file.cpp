#include "compile/dependency_file.hpp"

#include <set>
#include <span>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/source_lines.hpp"
#include "base/text.hpp"
#include "cache/output_files.hpp"
#include "compile/msvc/directives.hpp"
#include "os/code_page.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// nvcc escapes spaces and nothing else, and turns the preprocessor's doubled backslashes around.
std::string in_rule(std::string_view file) { return replace_all(replace_all(file, "\\\\", "/"), " ", "\\ "); }

std::string with_forward_slashes(const std::string& path) {
  return os::is_windows() ? replace_all(path, "\\", "/") : path;
}

std::string escaped_for_make(const Path& file) {
  return replace_all(replace_all(replace_all(file.string(), " ", "\\ "), "#", "\\#"), "$", "$$");
}

// The files are escaped already, the source first. Repeats are left out.
std::string rule_text(const Strings& files, const DependencyStyle& style, bool may_repeat_source = false) {
  std::string rule = formatted("{} : {}", style.target, files.front());
  std::string phony;
  std::set<std::string_view> seen = {may_repeat_source ? "" : std::string_view(files.front())};
  for (const std::string& file : std::span(files).subspan(1)) {
    if (!seen.insert(file).second) continue;
    rule += " \\\n    " + file;
    phony += "\n" + file + ":\n";
  }
  return rule + "\n" + (style.phony_targets ? phony : "");
}

std::string rule_from_gcc(const Paths& preprocessed, const Path& source, const DependencyStyle& style) {
  Strings files = {in_rule(source.string())};
  for (const Path& input : preprocessed) {
    const std::string text = read_file(input);
    for (const LineMarker& marker : markers_in(text)) {
      const bool starts_header = marker.line == 1 && marker.enters_file() && !marker.file.starts_with('<');
      if (starts_header && (style.system_headers || !marker.is_system_header()))
        files.push_back(in_rule(marker.file));
    }
  }
  return rule_text(files, style);
}

// nvcc.exe has its arguments in the ANSI code page, and copies the headers' names as cl.exe wrote them.
std::string rule_from_cl(const Paths& preprocessed, const Path& source, const DependencyStyle& style) {
  const std::string written = os::encoded(with_forward_slashes(source.string()), os::CodePage::Ansi);
  Strings files = {in_rule(written)};
  for (const Path& input : preprocessed) {
    // nvcc.exe lists the source again when cl.exe spells it with backslashes.
    for (const std::string& file : files_entered(read_file(input))) {
      if (file != written) files.push_back(in_rule(with_forward_slashes(file)));
    }
  }
  return replace_all(rule_text(files, style, true), "\n", "\r\n");
}

}  // namespace

DependencyStyle dependency_style(const Invocation& invocation, const Path& source) {
  const std::string usual = source.stem().string() + (os::is_windows() ? ".obj" : ".o");
  const std::string output = with_forward_slashes(invocation.value("--output-file").value_or(usual));
  const std::optional<std::string> folder = invocation.value("--output-directory");
  const std::string target = (folder ? with_forward_slashes(*folder) + "/" : "") +
                             invocation.value("--dependency-target-name").value_or(output);
  return {.target = os::encoded(target, os::CodePage::Ansi),
          .system_headers = !invocation.has("--generate-nonsystem-dependencies-with-compile"),
          .phony_targets = invocation.has("--generate-dependency-targets")};
}

StageResult perform(const action::WriteDependencyFile& action, const StageJob& job) {
  const std::string rule = action.is_from_cl ? rule_from_cl(job.stage.inputs, action.source, action.style)
                                             : rule_from_gcc(job.stage.inputs, action.source, action.style);
  try {
    write_output_file(job.stage.outputs.front(), rule);
  } catch (const Error&) {
    throw NeedsNvcc("the dependency file cannot be written");
  }
  return {.why = "always runs"};
}

std::string dependency_rule(const Paths& headers, const Path& source, const DependencyStyle& style) {
  Strings files = {escaped_for_make(source)};
  std::ranges::transform(headers, std::back_inserter(files), escaped_for_make);
  return rule_text(files, style);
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
