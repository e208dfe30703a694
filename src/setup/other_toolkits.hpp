#pragma once

#include <optional>

#include "compile/arguments/invocation.hpp"
#include "detect/inventory.hpp"
#include "install/components.hpp"
#include "os/process.hpp"

// Keeps the headers of a second toolkit out of a build, or says that they are in it.
namespace cukit {

// cuDNN and NCCL are released apart, and serve every toolkit of a major version from wherever they lie.
bool is_part_of_toolkit(const Component& component);

// The host compiler finds a header that the toolkit lacks in /usr/include, /usr/local/include or CPATH, if
// another toolkit lies there. These variables put a folder of guards first: each guard has such a header's
// name, and reports the mix and its cure.
os::EnvironmentChanges header_guard_variables(const Toolkit& toolkit);

// Throws an Error when the command itself names the include folder of another CUDA release.
void refuse_toolkit_mix(const Invocation& invocation, const Toolkit& toolkit);

}  // namespace cukit
