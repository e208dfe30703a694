#include <cstdint>

#include "base/source_lines.hpp"
#include "cache/stats.hpp"
#include "compile/dependency_file.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  cukit::directives_in(text);
  cukit::parse_make_rule(text);
  cukit::parse_size(text);
  return 0;
}
