#include "compat/verdict.hpp"

#include <array>

#include "base/text.hpp"

namespace cukit {

std::string_view name_of(Outcome outcome) {
  constexpr std::array kNames = {"works", "works-with-flags", "fails", "unknown"};
  return kNames.at(static_cast<std::size_t>(outcome));
}

bool Verdict::needs_consent() const { return usable() && has(flags, kOverrideFlag); }

}  // namespace cukit
