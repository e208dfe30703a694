#include "profile/toolchain.hpp"

#include "base/text.hpp"

namespace cukit {

Strings host_arguments(const Toolchain& toolchain) {
  Strings arguments = {"-ccbin", toolchain.host.path.string()};
  // The script has run already; nvcc would otherwise run one of its own choosing for every compile.
  if (toolchain.host.script) arguments.emplace_back("--use-local-env");
  append(arguments, toolchain.flags);
  return arguments;
}

}  // namespace cukit
