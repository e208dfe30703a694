#pragma once

#include <string>
#include <string_view>

namespace cukit::os {

// A line just below the cursor of a terminal that a command writes to. The cursor stays where the command
// left it, even within a line. Each function returns the bytes to send to the terminal.
class StatusLine {
 public:
  // An empty text removes the line.
  std::string show(std::string_view text, int columns);
  // The command's output, which must not run into the line.
  std::string around(std::string_view output);

 private:
  std::string erase();
  std::string draw();

  std::string text_;
  bool is_drawn_ = false;
  bool is_within_sequence_ = false;  // the output so far ends inside an escape sequence or a letter
};

}  // namespace cukit::os
