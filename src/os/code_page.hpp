#pragma once

#include <string>
#include <string_view>

namespace cukit::os {

// Windows programs print in one of the machine's code pages: cl.exe in the console's, nvcc.exe in the ANSI
// one.
enum class CodePage { Console, Ansi };

// Converts each line that is not UTF-8 already, since one log holds the lines of many programs. Linux has
// nothing to convert.
std::string decoded(std::string_view printed, CodePage page = CodePage::Console);

// The reverse, for a file that stands for one of nvcc.exe's.
std::string encoded(std::string_view text, CodePage page);

}  // namespace cukit::os
