#pragma once

#include "exec/build.hpp"
#include "profile/toolchain.hpp"

namespace cukit {

// The arguments of a build's nvcc command, changed only as far as it takes for them to do what they mean. The
// journal hears of each change. NVCC_PREPEND_FLAGS and the like are unset if their flags had to be taken in.
// Throws an Error when the build should start again with another release.
Strings repaired_arguments(const Strings& arguments, const Toolchain& toolchain, const Build& build);

// Some code compiles only for the GPUs of its day. This builds it from such a GPU's PTX, which newer GPUs run
// as that one did, or tells the journal that it takes a release which can. Returns a phrase for the build's
// note, or nothing.
std::string repair_code_for_old_gpus(Strings& arguments, std::string_view messages,
                                     const Toolchain& toolchain, const Build& build);

// Replaces a wrapper after -ccbin with its compiler. A configured build folder needs that outside a build
// too.
Strings with_unwrapped_compiler(Strings arguments);

}  // namespace cukit
