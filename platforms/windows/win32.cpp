#include "win32.hpp"

#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cukit::os {

std::wstring widen(std::string_view text) {
  const int size = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, std::data(text), size, wide.data(), size));
  return wide;
}

std::string narrow(std::wstring_view text) {
  const int size = static_cast<int>(text.size());
  std::string bytes(text.size() * 3, '\0');
  bytes.resize(
      WideCharToMultiByte(CP_UTF8, 0, std::data(text), size, bytes.data(), size * 3, nullptr, nullptr));
  return bytes;
}

std::wstring unlimited_path(const Path& path) {
  constexpr std::size_t kLongestFolder = MAX_PATH - 12;
  std::wstring whole(GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
  if (whole.size() < kLongestFolder || path.native().starts_with(LR"(\\?\)")) return path.native();
  whole.resize(GetFullPathNameW(path.c_str(), static_cast<DWORD>(whole.size()), whole.data(), nullptr));
  return whole.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + whole.substr(1) : LR"(\\?\)" + whole;
}

std::string system_reason(DWORD number) {
  std::array<wchar_t, 512> text{};
  const DWORD length = FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS, nullptr,
                                      number, 0, text.data(), static_cast<DWORD>(text.size()), nullptr);
  if (length == 0) return formatted("Windows error {}", number);
  const std::string reason = narrow({text.data(), length});
  return reason.substr(0, reason.find_last_not_of(". \r\n") + 1);
}

Path module_file(HMODULE module) {
  std::wstring name(32768, L'\0');
  name.resize(GetModuleFileNameW(module, name.data(), static_cast<DWORD>(name.size())));
  return name;
}

Handle make_event() {
  Handle event(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  if (!event.is_open()) throw Error("cannot make an event: " + system_reason());
  return event;
}

}  // namespace cukit::os
