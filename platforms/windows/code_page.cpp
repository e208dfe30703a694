#include "os/code_page.hpp"

#include "base/text.hpp"
#include "os/registry.hpp"
#include "win32.hpp"

namespace cukit::os {
namespace {

// GetACP and GetOEMCP would answer UTF-8, which cukit's manifest chooses for cukit alone.
UINT number_of(CodePage page) {
  if (const UINT console = page == CodePage::Console ? GetConsoleOutputCP() : 0;
      console != 0 && console != CP_UTF8)
    return console;
  const std::optional<std::string> number = registry_text(R"(SYSTEM\CurrentControlSet\Control\Nls\CodePage)",
                                                          page == CodePage::Ansi ? "ACP" : "OEMCP");
  return static_cast<UINT>(parse_integer(number.value_or("")).value_or(CP_UTF8));
}

}  // namespace

std::string decoded(std::string_view printed, CodePage page) {
  std::string text;
  std::optional<UINT> number;
  while (!printed.empty()) {
    const std::string line(printed.substr(0, std::min(printed.find('\n'), printed.size() - 1) + 1));
    printed.remove_prefix(line.size());
    const int size = static_cast<int>(line.size());
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, line.data(), size, nullptr, 0) != 0) {
      text += line;
      continue;
    }
    if (!number) number = number_of(page);
    std::wstring wide(line.size(), L'\0');
    wide.resize(MultiByteToWideChar(*number, 0, line.data(), size, wide.data(), size));
    text += narrow(wide);
  }
  return text;
}

std::string encoded(std::string_view text, CodePage page) {
  const std::wstring wide = widen(text);
  std::string bytes(wide.size() * 4, '\0');
  bytes.resize(WideCharToMultiByte(number_of(page), 0, wide.data(), static_cast<int>(wide.size()),
                                   bytes.data(), static_cast<int>(bytes.size()), nullptr, nullptr));
  return bytes;
}

}  // namespace cukit::os
