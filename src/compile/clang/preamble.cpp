#include "compile/clang/preamble.hpp"

#include <utility>

#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/source_lines.hpp"
#include "base/text.hpp"
#include "cache/facts.hpp"
#include "compile/clang/translation.hpp"

namespace cukit {
namespace {

// The C library shares this folder with every other library, and on Debian with the toolkit.
constexpr std::string_view kSystemHeaders = "/usr/include";

// Trigraphs, raw strings and a backslash before a space are read differently under different options.
bool is_read_alike(std::string_view line, const std::string& code) {
  return !contains(line, "?\?/") && !contains(line, "\\ ") && !contains(line, "\\\t") &&
         !contains(code, "??") && !contains(code, "R\"") && !code.ends_with('\\');
}

}  // namespace

Preamble scan_preamble(std::string_view source, const std::function<bool(const std::string&)>& is_wanted) {
  Preamble whole;
  Preamble pending;
  int number = 1;
  for (const std::string_view line : logical_lines(source)) {
    const int first = std::exchange(number, number + 1 + static_cast<int>(std::ranges::count(line, '\n')));
    const std::string_view rest = source.substr(line.data() - source.data() + line.size());
    const std::string code = code_in(line);
    if ((!rest.starts_with('\n') && !rest.starts_with("\r\n")) || !is_read_alike(line, code)) break;
    if (code.empty()) continue;
    const Directive directive = directive_in(line).value_or(Directive());
    const std::string name = leading_header_name(directive.operand).value_or(HeaderName()).name;
    const bool is_include = directive.name == "include" && directive.operand == formatted("<{}>", name);
    if (is_include ? is_wanted && !is_wanted(name) : directive.name != "define" && directive.name != "undef")
      break;
    pending.directives.push_back(formatted("#{} {}", directive.name, directive.operand));
    pending.lines.push_back(first);
    pending.bytes = source.size() - rest.size() + rest.find('\n') + 1;
    if (is_include) whole = pending;
  }
  return whole;
}

bool is_trusted_header(const std::string& file, const Paths& trusted_folders) {
  const auto holds_it = [&](const Path& folder) {
    return folder != kSystemHeaders && is_within(file, folder.string());
  };
  if (is_standard_header(file) || std::ranges::any_of(trusted_folders, holds_it)) return true;
  if (!file.starts_with(formatted("{}/", kSystemHeaders))) return false;
  std::string name = file.substr(kSystemHeaders.size() + 1);
  if (matches_glob(name, "*-linux-gnu/*")) name.erase(0, name.find('/') + 1);
  return matches_any_glob(name, clang_facts().c_headers) ||
         (has(trusted_folders, Path(kSystemHeaders)) &&
          matches_any_glob(name, clang_facts().toolkit_headers));
}

bool names_trusted_header(const std::string& name, const Paths& trusted_folders) {
  const auto holds_it = [&](const Path& folder) {
    return (is_file(folder / name) || is_file(folder / "cccl" / name)) &&
           is_trusted_header((folder / name).string(), trusted_folders);
  };
  const bool is_cpp_name = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
  return is_cpp_name || matches_any_glob(name, clang_facts().c_headers) ||
         std::ranges::any_of(trusted_folders, holds_it);
}

std::string with_source_places(std::string_view messages, const Path& preamble_file, const Preamble& preamble,
                               const Path& source) {
  // Clang takes the precompiled header to be included from the source's first line.
  const std::string in_preamble = formatted("In file included from {}:", preamble_file);
  std::string text =
      replace_all(messages, formatted("In file included from {}:1:\n{}", source, in_preamble), in_preamble);
  for (std::size_t index = 0; index < preamble.lines.size(); ++index) {
    text = replace_all(text, formatted("{}:{}:", preamble_file, index + 1),
                       formatted("{}:{}:", source, preamble.lines[index]));
  }
  return text;
}

}  // namespace cukit
