#include <cstdint>

#include "base/source_lines.hpp"
#include "cache/generated_text.hpp"
#include "compile/nvcc/embedded_fatbin.hpp"
#include "compile/nvcc/passthrough_rules.hpp"

// The plan, and the files that its tools write.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  const auto parsed = cukit::parse_listing(text, "/tmp/scratch");
  cukit::checked_listing(parsed, {}, cukit::is_plain_host_word);
  cukit::without_device_code(text, size % 2 == 0);
  cukit::without_line_numbers(text, false);
  cukit::split_embedded_fatbin(text);
  cukit::markers_in(text);
  return 0;
}
