#include "base/console.hpp"

#include <array>
#include <cstdio>

#include "base/text.hpp"
#include "os/interrupt.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

std::size_t visible_width(std::string_view text) {
  std::size_t width = 0;
  bool in_escape = false;
  for (const char byte : text) {
    const bool continues_letter = (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
    if (in_escape || byte == '\x1b') {
      in_escape = byte != 'm';
    } else if (!continues_letter) {
      ++width;
    }
  }
  return width;
}

}  // namespace

std::string styled(std::string_view text, Style style, os::Stream stream) {
  if (!os::is_terminal(stream) || os::variable("NO_COLOR") || os::variable("TERM") == "dumb") {
    return std::string(text);
  }
  constexpr std::array kCodes = {"1", "2", "32", "33", "1;31"};
  return formatted("\x1b[{}m{}\x1b[0m", kCodes.at(static_cast<std::size_t>(style)), text);
}

void print_line(std::string_view line) { os::write(os::Stream::Out, formatted("{}\n", line)); }

void print_note(std::string_view line) { os::write(os::Stream::Err, formatted("{}\n", line)); }

void print_warning(std::string_view message) {
  print_note(formatted("{} {}", styled("warning:", Style::Warning, os::Stream::Err), message));
}

void print_error(std::string_view message, std::string_view hint) {
  print_note(formatted("{} {}", styled("error:", Style::Bad, os::Stream::Err), message));
  if (!hint.empty()) print_note(formatted("\n{} {}", styled("hint:", Style::Bold, os::Stream::Err), hint));
}

bool can_ask() { return os::is_terminal(os::Stream::In) && os::is_terminal(os::Stream::Err); }

bool confirm(std::string_view question, bool by_default) {
  while (can_ask()) {
    os::write(os::Stream::Err, formatted("{} [{}] ", question, by_default ? "Y/n" : "y/N"));
    std::array<char, 256> line{};
    const bool answered = std::fgets(line.data(), line.size(), stdin) != nullptr;
    os::throw_if_interrupted();
    if (!answered) break;
    const std::string answer = lower_case(trim(line.data()));
    if (answer.empty()) return by_default;
    if (has(std::array{"y", "yes", "n", "no"}, answer)) return answer.starts_with('y');
  }
  return false;
}

std::string aligned_table(const std::vector<Strings>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const Strings& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], visible_width(row[column]));
    }
  }
  Strings lines;
  for (const Strings& row : rows) {
    std::string line(indent);
    for (std::size_t column = 0; column < row.size(); ++column) {
      line.append(row[column]).append(widths[column] - visible_width(row[column]) + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    lines.push_back(std::move(line));
  }
  return join(lines, "\n");
}

}  // namespace cukit
