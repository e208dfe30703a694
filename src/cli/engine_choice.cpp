#include "cli/engine_choice.hpp"

#include "base/console.hpp"
#include "base/files.hpp"
#include "base/home.hpp"
#include "cli/installing.hpp"
#include "compat/releases.hpp"
#include "detect/detect.hpp"
#include "driver/clang/planner.hpp"
#include "driver/nvcc/planner.hpp"
#include "os/system.hpp"

namespace cukit::cli {

std::unique_ptr<Planner> planner_for(const Toolchain& toolchain, const os::Command& nvcc) {
  if (toolchain.engine == Engine::Clang) {
    const Invocation invocation = whole_invocation(nvcc.arguments);
    if (is_for_clang(invocation)) {
      return std::make_unique<ClangPlanner>(clang_setting(toolchain, invocation), nvcc,
                                            os::is_terminal(os::Stream::Err));
    }
  }
  return std::make_unique<NvccPlanner>(nvcc);
}

ClangSetting clang_setting(const Toolchain& toolchain, const Invocation& invocation) {
  ClangSetting setting{.toolchain = toolchain, .support_folder = repairs_folder() / "clang"};
  const std::optional<std::string> host = invocation.host_compiler();
  if (host && *host != toolchain.host.path)
    setting.toolchain.host = host_at(is_folder(*host) ? Path(*host) / "g++" : Path(*host));
  const std::vector<int> known = architectures_of(toolchain.toolkit.version);
  setting.architectures = {known, [known] { return architectures_for(detect_devices().gpus, known); }};
  return setting;
}

void offer_missing_clang(const Toolchain& toolchain) {
  if (toolchain.engine != Engine::Clang || toolchain.clang || os::is_windows() || !can_ask()) return;
  try {
    find_clang(clang_setting(toolchain, {}));
  } catch (const Error& missing) {
    const InstallRequest request{.spec = parse_tool_spec(clang_facts().suggested)};
    if (missing.code() != ExitCode::NoToolchain || find_installed(request)) throw;
    print_note(missing.what());
    ensure_installed(request, false);
  }
}

}  // namespace cukit::cli
