#include "profile/toolchain.hpp"

#include "base/text.hpp"
#include "profile/script_environment.hpp"

namespace cukit {

Strings host_arguments(const Toolchain& toolchain) {
  Strings arguments = {"-ccbin", toolchain.host.path.string()};
  append(arguments, local_environment_arguments(toolchain.toolkit, toolchain.host));
  append(arguments, toolchain.flags);
  return arguments;
}

}  // namespace cukit
