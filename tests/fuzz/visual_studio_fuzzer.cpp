#include <cstdint>

#include "detect/windows/compiler.hpp"
#include "detect/windows/visual_studio.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  cukit::parse_studio_instances(text);
  cukit::version_in_banner(text);
  return 0;
}
