#include <cstdint>

#include "compat/diagnose.hpp"
#include "compat/math_overlay.hpp"
#include "compat/probe.hpp"

// Any bytes are a log.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view log(reinterpret_cast<const char*>(data), size);
  cukit::diagnose(log);
  cukit::first_error_in(log);
  cukit::clashing_math_functions(log);
  return 0;
}
