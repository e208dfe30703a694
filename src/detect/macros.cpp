#include "detect/macros.hpp"

#include "base/text.hpp"

namespace cukit {

Macros parse_macros(std::string_view text) {
  constexpr std::string_view kDefine = "#define ";
  Macros macros;
  for (std::string_view line : lines_of(text)) {
    if (!line.starts_with(kDefine)) continue;
    line.remove_prefix(kDefine.size());
    const std::string_view name = line.substr(0, line.find(' '));
    macros.emplace(name, trim(line.substr(name.size())));
  }
  return macros;
}

std::optional<HostCompiler> identify_compiler(const Macros& macros) {
  const auto number = [&](std::string_view name) {
    const auto macro = macros.find(name);
    return macro == macros.end() ? 0 : Version::parse(macro->second).value_or(Version()).part(0);
  };
  if (macros.contains("__NVCOMPILER") || macros.contains("__PGI")) return std::nullopt;
  if (const int icx = number("__INTEL_LLVM_COMPILER"); icx > 0) {
    // 20250302 is 2025.3.2; the releases of 2021 wrote 202110.
    if (icx < 1'000'000) return HostCompiler{HostFamily::Icx, {icx / 100, icx / 10 % 10, icx % 10}};
    return HostCompiler{HostFamily::Icx, {icx / 10'000, icx / 100 % 100, icx % 100}};
  }
  if (const int icc = number("__INTEL_COMPILER"); icc > 0) {
    const int update = number("__INTEL_COMPILER_UPDATE");
    if (icc >= 2021) return HostCompiler{HostFamily::Icc, {icc, update}};
    return HostCompiler{HostFamily::Icc, {icc / 100, icc / 10 % 10, update}};
  }
  if (const int clang = number("__clang_major__"); clang > 0) {
    return HostCompiler{HostFamily::Clang,
                        {clang, number("__clang_minor__"), number("__clang_patchlevel__")}};
  }
  if (const int gcc = number("__GNUC__"); gcc > 0) {
    return HostCompiler{HostFamily::Gcc, {gcc, number("__GNUC_MINOR__"), number("__GNUC_PATCHLEVEL__")}};
  }
  return std::nullopt;
}

}  // namespace cukit
