#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "install/plan.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    const auto plans = cukit::read_plans(cukit::parse_toml(text, "cukit.lock"));
    if (cukit::read_plans(cukit::parse_toml(cukit::plans_text(plans), "cukit.lock")).size() != plans.size())
      std::abort();
  } catch (const cukit::Error&) {
    return 0;  // a clear refusal
  }
  return 0;
}
