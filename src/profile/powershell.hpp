#pragma once

#include <string>

#include "profile/exports.hpp"

namespace cukit {

// One statement a line, for `| Invoke-Expression` or a .ps1 file. It is pure ASCII, because PowerShell
// decodes a program's output in the console's code page.
std::string powershell_script(const Exports& exports);

// An expression for the text.
std::string powershell_text(const std::string& text);

}  // namespace cukit
