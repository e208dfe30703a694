#pragma once

#include <functional>
#include <string>
#include <string_view>

// Reads the text that one of nvcc's tools writes for the next, to find what in it can affect the output.
namespace cukit {

// Drops the line numbers of preprocessed text, so that a comment which only moves lines changes nothing.
// They stay when the options or the text itself could put them into the output.
std::string without_line_numbers(const std::string& text, bool options_record_lines);

// Does the same for cudafe++'s output, and drops the bodies of device functions, which it keeps under `#if
// 0`.
std::string without_device_code(const std::string& generated, bool options_record_lines);

// Whether preprocessed code may compute something from a file's name, other than through __FILE__.
bool asks_for_file_name(std::string_view text);

// Rewrites each line marker, and each .file directive of PTX.
std::string with_file_names(std::string_view text,
                            const std::function<std::string(std::string_view)>& rewrite);

// A file with no external definition gets the process id in its module id.
bool is_per_process_id(std::string_view module_id);

}  // namespace cukit
