#include "compat/verdict.hpp"

#include <array>

#include "base/text.hpp"

namespace cukit {

std::string_view name_of(Outcome outcome) {
  constexpr std::array kNames = {"works", "works-with-flags", "fails", "unknown"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

bool forces_compiler(const Strings& flags) {
  return has(flags, kOverrideFlag) || has(flags, formatted("-{}", kOverrideFlag));
}

bool Verdict::needs_consent() const { return usable() && forces_compiler(flags); }

}  // namespace cukit
