#include "compat/math_overlay.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "compat/log_text.hpp"
#include "detect/toolkit_layout.hpp"

namespace cukit {
namespace {

// Overloads such as `float sinpi(float)` are C++ functions of CUDA's own, which glibc does not declare.
std::string line_with_noexcept(std::string line, const std::string& function) {
  const bool declares = line.starts_with("extern ");
  const std::size_t name = line.find(" " + function + "(");
  if ((!declares && !line.starts_with("__func__(")) || name == std::string::npos) return line;
  const std::size_t close = line.find(')', name);
  if (close == std::string::npos) return line;
  const std::string_view rest = trim(std::string_view(line).substr(close + 1));
  // This spelling of noexcept is valid in every dialect that nvcc takes.
  if (rest.starts_with(declares ? ';' : ')')) line.insert(close + 1, " throw()");
  return line;
}

}  // namespace

Strings clashing_math_functions(std::string_view log) {
  Strings functions;
  LogText(log).find("exception specification is incompatible with that of previous function {name}",
                    [&](const LogText::Match& match) {
                      const std::string& name = match.captures.at("name");
                      if (!has(functions, name)) functions.push_back(name);
                      return false;
                    });
  std::ranges::sort(functions);
  return functions;
}

std::string with_noexcept(std::string_view header, const Strings& functions) {
  std::string corrected;
  for (const std::string_view original : lines_of(header)) {
    std::string line(original);
    for (const std::string& function : functions) line = line_with_noexcept(std::move(line), function);
    corrected += line + '\n';
  }
  return corrected;
}

Path write_math_overlay(const Toolkit& toolkit, const Strings& functions) {
  const std::optional<Path> runtime = find_header(toolkit, "cuda_runtime.h");
  const std::optional<Path> math = find_header(toolkit, "crt/math_functions.h");
  if (!runtime || !math) throw Error(formatted("{} has no crt/math_functions.h to correct", toolkit.root));

  // Quoted includes are looked up beside the including file first, so the whole chain must be copied.
  std::map<Path, std::string> files = {{"cuda_runtime.h", read_file(*runtime)}};
  for (const Path& header : entries_of(math->parent_path())) {
    if (!is_file(header)) continue;
    const std::string text = read_file(header);
    files["crt" / header.filename()] =
        header.stem() == "math_functions" ? with_noexcept(text, functions) : text;
  }
  KeyBuilder key;
  for (const auto& [name, text] : files) key.add(hash_of(text));
  const Path folder =
      repairs_folder() / formatted("cuda-{}-math-{}", toolkit.version, key.key().substr(0, 8));
  for (const auto& [name, text] : files) {
    if (try_read_file(folder / name) != text) write_file_atomically(folder / name, text);
  }
  return folder;
}

}  // namespace cukit
