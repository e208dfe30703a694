#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reads C++ source and preprocessed text as far as a preprocessor must to find its directives.
namespace cukit {

// The lines as written, without their line ends. A line that ends in a backslash, or inside a comment or a
// raw string, is one with the next.
std::vector<std::string_view> logical_lines(std::string_view text);

// The end of the comment or literal that starts at `at`, or else `at` + 1.
std::size_t end_of_piece(std::string_view text, std::size_t at);

// A logical line without its continuations, and with one space for each run of spaces and comments.
std::string code_in(std::string_view line);

struct Directive {
  std::string name;     // "include"
  std::string operand;  // as code_in() gives it
};

std::optional<Directive> directive_in(std::string_view line);
// All of a text's directives, whichever of its conditions hold.
std::vector<Directive> directives_in(std::string_view text);

struct HeaderName {
  std::string name;
  bool is_quoted = false;

  bool operator==(const HeaderName&) const = default;
};

// The <name> or "name" that the text starts with.
std::optional<HeaderName> leading_header_name(std::string_view text);

// A line such as `# 12 "a.h" 2 3`, by which preprocessed text says where the next line came from.
struct LineMarker {
  std::string_view text;  // the whole line
  std::int64_t line = 0;
  std::string_view file;   // as written between the quotes; empty if it names none
  std::string_view flags;  // " 2 3"

  bool enters_file() const { return flags.starts_with(" 1"); }
  bool leaves_file() const { return flags.starts_with(" 2"); }
  bool is_system_header() const { return flags.find('3') != std::string_view::npos; }
};

// The marker in the first line of the text. Those of cl.exe start with "#line ".
std::optional<LineMarker> line_marker(std::string_view text, std::string_view start = "# ");
std::vector<LineMarker> markers_in(std::string_view text);

}  // namespace cukit
