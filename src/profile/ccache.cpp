#include "profile/ccache.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "detect/image_choice.hpp"
#include "detect/toolkit_layout.hpp"
#include "os/system.hpp"

namespace cukit {

// ccache sets this variable for its children from 4.7 on.
bool is_under_ccache() { return os::variable("CCACHE_DISABLE") || os::parent_program() == "ccache"; }

Strings ccache_arguments(const Toolchain& toolchain, const Path& base) {
  const Strings only_arch = only_arch_words(only_architectures(toolchain.host));
  // A shim's nvcc is a different file for each profile already.
  if (Path(toolchain.profile_name).filename() == kShimProfile && base.empty() && only_arch.empty()) return {};
  const std::string key = KeyBuilder()
                              .add_stamp(toolchain.toolkit.nvcc)
                              .add_stamp(toolchain.host.path)
                              .add_list(toolchain.flags)
                              .add_list(toolchain.architectures)
                              .add_number(static_cast<int>(toolchain.engine))
                              .add_number(toolchain.split ? static_cast<int>(*toolchain.split) : -1)
                              .add(setting("CUKIT_SPLIT").value_or(""))
                              .add_list(only_arch)
                              .add_stamp(toolchain.clang.value_or(""))
                              .add(base.string())
                              .key();
  // The header's name enters the preprocessed text, and its one word keeps ccache from skipping that step.
  const Path header = shims_folder() / formatted("ccache-{}.h", key);
  if (!is_file(header)) write_file_atomically(header, "/* __TIME__ */\n");
  return {"-include", header.string()};
}

}  // namespace cukit
