#include <cstdint>

#include "compat/math_overlay.hpp"
#include "compat/support.hpp"
#include "detect/macros.hpp"
#include "detect/toolkit_layout.hpp"

// What compilers print, and what their headers hold.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  cukit::identify_compiler(cukit::parse_macros(text));
  cukit::parse_nvcc_version(text);

  cukit::with_header_limits({}, text);
  cukit::with_noexcept(text, {"sinpi"});
  return 0;
}
