#include "base/source_lines.hpp"

#include <array>

#include "base/text.hpp"

namespace cukit {
namespace {

// Only these letters can end a line or carry it on. Preprocessed text has megabytes of the others.
constexpr auto kAffectsLine = [] {
  std::array<bool, 256> table{};
  for (const char letter : std::string_view("\r\n\\/\"'")) table[static_cast<unsigned char>(letter)] = true;
  return table;
}();

bool is_line_end(std::string_view text, std::size_t at) {
  return at >= text.size() || text[at] == '\n' || text[at] == '\r';
}

std::size_t after_continuations(std::string_view text, std::size_t at) {
  while (text.substr(at).starts_with("\\\n") || text.substr(at).starts_with("\\\r\n"))
    at = text.find('\n', at) + 1;
  return at;
}

std::size_t end_of_comment(std::string_view text, std::size_t slash) {
  std::size_t at = after_continuations(text, slash + 1);
  if (text.substr(at).starts_with('/')) {
    while (!is_line_end(text, at)) at = after_continuations(text, at + 1);
    return at;
  }
  if (!text.substr(at).starts_with('*')) return slash + 1;
  for (at = text.find('*', at + 1); at != std::string_view::npos; at = text.find('*', at + 1)) {
    const std::size_t next = after_continuations(text, at + 1);
    if (text.substr(next).starts_with('/')) return next + 1;
  }
  return text.size();
}

std::optional<std::size_t> end_of_raw_string(std::string_view text, std::size_t quote) {
  const std::size_t open = text.find_first_of("()\\ \n\"", quote + 1);
  if (open == std::string_view::npos || text[open] != '(') return std::nullopt;
  const std::string closer = formatted("){}\"", text.substr(quote + 1, open - quote - 1));
  const std::size_t close = text.find(closer, open);
  return close == std::string_view::npos ? std::nullopt : std::optional(close + closer.size());
}

// A literal that is left open ends with its line.
std::size_t end_of_literal(std::string_view text, std::size_t quote) {
  std::size_t start = quote;
  while (start > 0 && (is_identifier_letter(text[start - 1]) || text[start - 1] == '\'')) --start;
  const bool separates_digits = text[quote] == '\'' && text[start] >= '0' && text[start] <= '9';
  if (separates_digits) return quote + 1;
  if (text[quote] == '"' &&
      has(std::array{"R", "LR", "uR", "UR", "u8R"}, text.substr(start, quote - start))) {
    if (const std::optional<std::size_t> end = end_of_raw_string(text, quote)) return *end;
  }
  bool is_escaped = false;
  std::size_t at = after_continuations(text, quote + 1);
  for (; !is_line_end(text, at); at = after_continuations(text, at + 1)) {
    if (text[at] == text[quote] && !is_escaped) return at + 1;
    is_escaped = text[at] == '\\' && !is_escaped;
  }
  return at;
}

// Two slashes start no comment in a header's name, which follows #include or is a macro's argument.
std::size_t end_of_header_name(std::string_view line, std::size_t bracket, std::string_view before) {
  const bool is_included = trim(before).ends_with("include") || trim(before).ends_with("include_next");
  const std::size_t end = line.find_first_of(is_included ? ">" : "> ,)", bracket);
  const bool is_name = (is_included || before.ends_with('(')) && end < line.size() && line[end] == '>';
  return is_name ? end + 1 : bracket + 1;
}

}  // namespace

std::size_t end_of_piece(std::string_view text, std::size_t at) {
  if (text[at] == '/') return end_of_comment(text, at);
  return text[at] == '"' || text[at] == '\'' ? end_of_literal(text, at) : at + 1;
}

std::vector<std::string_view> logical_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  text = without_byte_order_mark(text);
  for (std::size_t at = 0; at < text.size(); at += text.substr(at).starts_with("\r\n") ? 2 : 1) {
    const std::size_t start = at;
    while (true) {
      while (at < text.size() && !kAffectsLine[static_cast<unsigned char>(text[at])]) ++at;
      if (is_line_end(text, at)) break;
      at = std::max(after_continuations(text, at), end_of_piece(text, at));
    }
    lines.push_back(text.substr(start, at - start));
  }
  return lines;
}

std::string code_in(std::string_view line) {
  const std::string joined = replace_all(replace_all(line, "\\\r\n", ""), "\\\n", "");
  std::string code;
  for (std::size_t at = 0, end = 0; at < joined.size(); at = end) {
    end = joined[at] == '<' ? end_of_header_name(joined, at, code) : end_of_piece(joined, at);
    const bool is_space = joined[at] == '/' ? end > at + 1 : has(std::string_view(" \t\f\v"), joined[at]);
    if (!is_space) code.append(joined, at, end - at);
    if (is_space && !code.ends_with(' ')) code += ' ';
  }
  return std::string(trim(code));
}

std::optional<Directive> directive_in(std::string_view line) {
  if (!contains(line, "#")) return std::nullopt;
  const std::string code = code_in(line);
  if (!code.starts_with('#')) return std::nullopt;
  const std::string_view rest = trim(std::string_view(code).substr(1));
  const std::string_view name = leading_identifier(rest);
  return Directive{std::string(name), std::string(trim(rest.substr(name.size())))};
}

std::vector<Directive> directives_in(std::string_view text) {
  std::vector<Directive> directives;
  for (const std::string_view line : logical_lines(text)) {
    if (std::optional<Directive> directive = directive_in(line)) directives.push_back(*std::move(directive));
  }
  return directives;
}

std::optional<HeaderName> leading_header_name(std::string_view text) {
  const bool is_quoted = text.starts_with('"');
  const std::size_t end = text.find(is_quoted ? '"' : '>', 1);
  if ((!is_quoted && !text.starts_with('<')) || end == std::string_view::npos || end == 1)
    return std::nullopt;
  return HeaderName{std::string(text.substr(1, end - 1)), is_quoted};
}

std::optional<LineMarker> line_marker(std::string_view text, std::string_view start) {
  if (!text.starts_with(start)) return std::nullopt;
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::optional<std::int64_t> number = parse_integer(leading_identifier(line.substr(start.size())));
  if (!number) return std::nullopt;
  const std::size_t open = line.find('"');
  const std::size_t close = line.rfind('"');
  if (open == close) return LineMarker{line, *number};
  return LineMarker{line, *number, line.substr(open + 1, close - open - 1), line.substr(close + 1)};
}

std::vector<LineMarker> markers_in(std::string_view text) {
  std::vector<LineMarker> markers;
  for (std::size_t at = text.find('#'); at != std::string_view::npos; at = text.find('#', at + 1)) {
    if (at > 0 && text[at - 1] != '\n') continue;
    if (const std::optional<LineMarker> marker = line_marker(text.substr(at))) markers.push_back(*marker);
  }
  return markers;
}

}  // namespace cukit
