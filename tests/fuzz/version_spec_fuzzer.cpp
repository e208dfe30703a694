#include <cstdint>
#include <cstdlib>

#include "base/error.hpp"
#include "detect/architectures.hpp"
#include "detect/names.hpp"
#include "install/conda/match.hpp"
#include "install/tool.hpp"

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

// What is accepted reads back from its own spelling as the same thing.
void check_specs(std::string_view text) {
  if (const auto version = cukit::parse_cuda_spec(text))
    require(cukit::Version::parse(version->string()) == version);
  if (const auto host = cukit::parse_host_spec(text)) {
    require(cukit::parse_host_spec(host->string()).value().string() == host->string());
    host->matches({host->family, host->version});
  }
  if (cukit::parse_architecture(text)) {
    const cukit::Strings names = cukit::architectures_named({std::string(text)});
    require(cukit::architectures_named(names) == names);
  }
  std::string tool;
  try {
    tool = cukit::parse_tool_spec(text).string();
  } catch (const cukit::Error&) {
    return;  // a clear refusal
  }
  require(cukit::parse_tool_spec(tool).string() == tool);
}

}  // namespace

// Two lines: a spec, and a version to hold against it.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::string_view spec = text.substr(0, text.find('\n'));
  const std::string_view version = text.substr(std::min(spec.size() + 1, size));
  check_specs(spec);
  cukit::MatchSpec::parse(spec).accepts(version, version);
  require(std::is_lt(cukit::compare_package_versions(spec, version)) ==
          std::is_gt(cukit::compare_package_versions(version, spec)));
  return 0;
}
