#pragma once

#include <string_view>

namespace cukit::os {

enum class Stream { In, Out, Err };

// Called once at start: afterwards a terminal understands UTF-8 and ANSI colours.
void prepare_terminal();
bool is_terminal(Stream stream);
// Columns; 80 when the stream is no terminal.
int terminal_width(Stream stream);
// Unbuffered, with no translation of line ends. Throws an Error when stdout cannot take the bytes.
void write(Stream stream, std::string_view bytes);

}  // namespace cukit::os
