#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "profile/profile.hpp"

// Any text is a profile or an Error, and what cukit writes it reads back as the same profile.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string written;
  try {
    written = profile_text(cukit::parse_profile({reinterpret_cast<const char*>(data), size}, "/p/fuzz.toml"));
  } catch (const cukit::Error&) {
    return 0;
  }
  if (profile_text(cukit::parse_profile(written, "/p/fuzz.toml")) != written) std::abort();
  return 0;
}
