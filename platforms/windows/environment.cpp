#include "environment.hpp"

#include <memory>

#include "os/system.hpp"
#include "win32.hpp"

namespace cukit::os {

bool VariableOrder::operator()(const std::wstring& left, const std::wstring& right) const {
  return CompareStringOrdinal(left.c_str(), -1, right.c_str(), -1, TRUE) == CSTR_LESS_THAN;
}

Environment own_environment() {
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> block(GetEnvironmentStringsW(),
                                                                           FreeEnvironmentStringsW);
  Environment variables;
  for (const wchar_t* entry = block.get(); *entry != L'\0';) {
    const std::wstring_view text = entry;
    const std::size_t equals = text.find(L'=', 1);
    if (equals != std::wstring_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    entry += text.size() + 1;
  }
  return variables;
}

std::optional<std::string> variable(std::string_view name) {
  const std::wstring wide_name = widen(name);
  std::wstring value(GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0), L'\0');
  if (value.size() <= 1) return std::nullopt;
  value.resize(GetEnvironmentVariableW(wide_name.c_str(), value.data(), static_cast<DWORD>(value.size())));
  return narrow(value);
}

// Names are in upper case, so that callers find "PATH" although Windows spells it "Path".
std::map<std::string, std::string> all_variables() {
  std::map<std::string, std::string> variables;
  for (const auto& [name, value] : own_environment()) {
    if (name.starts_with(L'=')) continue;
    std::wstring upper = name;
    LCMapStringEx(LOCALE_NAME_INVARIANT, LCMAP_UPPERCASE, name.data(), static_cast<int>(name.size()),
                  upper.data(), static_cast<int>(upper.size()), nullptr, nullptr, 0);
    variables.emplace(narrow(upper), narrow(value));
  }
  return variables;
}

void set_variable(const std::string& name, const std::optional<std::string>& value) {
  // Libraries read the C runtime's copy, which cannot hold an empty value.
  _wputenv_s(widen(name).c_str(), widen(value.value_or("")).c_str());
  SetEnvironmentVariableW(widen(name).c_str(), value ? widen(*value).c_str() : nullptr);
}

}  // namespace cukit::os
