#include "os/registry.hpp"

#include <array>
#include <memory>

#include "base/text.hpp"
#include "win32.hpp"

namespace cukit::os {
namespace {

using RegistryKey = std::unique_ptr<std::remove_pointer_t<HKEY>, decltype(&RegCloseKey)>;

std::vector<RegistryKey> in_both_views(std::string_view key) {
  std::vector<RegistryKey> keys;
  for (const REGSAM view : {KEY_WOW64_64KEY, KEY_WOW64_32KEY}) {
    HKEY opened = nullptr;
    if (RegOpenKeyExW(HKEY_LOCAL_MACHINE, widen(key).c_str(), 0, KEY_READ | view, &opened) == ERROR_SUCCESS) {
      keys.emplace_back(opened, RegCloseKey);
    }
  }
  return keys;
}

}  // namespace

std::optional<std::string> registry_text(std::string_view key, std::string_view name) {
  for (const RegistryKey& opened : in_both_views(key)) {
    std::array<wchar_t, 4096> text{};
    DWORD size = sizeof text;
    if (RegGetValueW(opened.get(), nullptr, widen(name).c_str(), RRF_RT_REG_SZ, nullptr, text.data(),
                     &size) == ERROR_SUCCESS) {
      return narrow(text.data());
    }
  }
  return std::nullopt;
}

Strings registry_subkeys(std::string_view key) {
  Strings names;
  for (const RegistryKey& opened : in_both_views(key)) {
    std::array<wchar_t, 256> name{};
    for (DWORD index = 0;
         RegEnumKeyW(opened.get(), index, name.data(), static_cast<DWORD>(name.size())) == ERROR_SUCCESS;
         ++index) {
      if (!has(names, narrow(name.data()))) names.push_back(narrow(name.data()));
    }
  }
  return names;
}

}  // namespace cukit::os
