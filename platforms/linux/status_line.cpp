#include "status_line.hpp"

#include <algorithm>
#include <utility>

namespace cukit::os {
namespace {

// Of the escape sequences, only a control sequence with its final letter is known to have ended.
bool ends_within_sequence(std::string_view output) {
  if (output.ends_with('\n')) return false;
  if (static_cast<unsigned char>(output.back()) >= 0x80) return true;
  const std::size_t escape = output.rfind('\033');
  if (escape == std::string_view::npos) return false;
  const std::string_view sequence = output.substr(escape + 1);
  return !sequence.starts_with('[') ||
         std::ranges::none_of(sequence.substr(1), [](char letter) { return letter >= '@' && letter <= '~'; });
}

}  // namespace

// ESC 7 and ESC 8 save and restore the cursor. ESC D and ESC M move it down and up, and scroll if they must.
std::string StatusLine::erase() { return std::exchange(is_drawn_, false) ? "\0337\033[B\033[2K\0338" : ""; }

std::string StatusLine::draw() {
  is_drawn_ = !text_.empty() && !is_within_sequence_;
  return is_drawn_ ? "\033D\033M\0337\033[B\r\033[0m" + text_ + "\033[K\0338" : "";
}

std::string StatusLine::show(std::string_view text, int columns) {
  text_ = text.substr(0, std::max(columns, 1) - 1);
  // Other bytes could move the cursor, or take two columns.
  std::ranges::replace_if(text_, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return text_.empty() ? erase() : draw();
}

std::string StatusLine::around(std::string_view output) {
  std::string bytes = erase().append(output);
  is_within_sequence_ = ends_within_sequence(output);
  return bytes + draw();
}

}  // namespace cukit::os
