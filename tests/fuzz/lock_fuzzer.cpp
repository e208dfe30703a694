#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "install/plan.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  std::vector<cukit::InstallPlan> plans;
  try {
    plans = cukit::read_plans(cukit::parse_toml(text, "cukit.lock"));
  } catch (const cukit::Error&) {
    return 0;  // a clear refusal
  }
  if (cukit::read_plans(cukit::parse_toml(cukit::plans_text(plans), "cukit.lock")) != plans) std::abort();
  return 0;
}
