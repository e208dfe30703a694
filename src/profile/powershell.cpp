#include "profile/powershell.hpp"

#include "base/text.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

std::string powershell_variable(const std::string& name) {
  const std::string escaped = replace_all(replace_all(replace_all(name, "`", "``"), "{", "`{"), "}", "`}");
  return formatted("${{env:{}}}", escaped);
}

}  // namespace

// Spelling out other letters also keeps out the curly quotes, which PowerShell takes for straight ones.
std::string powershell_text(const std::string& text) {
  std::string literal = "'";
  for (const char16_t unit : Path(text).u16string()) {
    if (unit < u' ' || unit > u'~') {
      literal += formatted("' + [char]0x{:04X} + '", static_cast<unsigned>(unit));
    } else {
      literal.append(unit == u'\'' ? 2 : 1, static_cast<char>(unit));
    }
  }
  return literal + "'";
}

std::string powershell_script(const Exports& exports) {
  const std::string_view separator = os::platform().list_separator;
  Strings lines;
  for (const auto& [name, value] : exports.variables) {
    lines.push_back(
        formatted("{} = {}", powershell_variable(name), value ? powershell_text(*value) : "$null"));
  }
  for (const auto& [name, folders] : exports.prepended) {
    Strings texts;
    for (const Path& folder : folders) texts.push_back(formatted("({})", powershell_text(folder.string())));
    // Without repeats, so that the list does not grow when the script runs again.
    lines.push_back(
        formatted("{0} = (@({1}) + ({0} -split '{2}') -ne '' | Select-Object -Unique) -join '{2}'",
                  powershell_variable(name), join(texts, ", "), separator));
  }
  for (const auto& [name, folders] : exports.appended) {
    lines.push_back(formatted("{0} = (({0} + ';' + {1}) -split ';' -ne '' | Select-Object -Unique) -join ';'",
                              powershell_variable(name), powershell_text(join(folders, ";"))));
  }
  return join(lines, "\n");
}

}  // namespace cukit
