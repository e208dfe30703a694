#include "setup/engine_choice.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/home.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "compat/releases.hpp"
#include "compile/clang/engine.hpp"
#include "compile/msvc/dialect.hpp"
#include "compile/nvcc/engine.hpp"
#include "compile/split_engine.hpp"
#include "detect/detect.hpp"
#include "detect/image_choice.hpp"
#include "os/system.hpp"
#include "profile/profile.hpp"
#include "setup/checks/fast_path.hpp"

namespace cukit {
namespace {

std::unique_ptr<CompileEngine> unsplit_engine(const Toolchain& toolchain, const os::Command& nvcc) {
  const std::vector<int> only_gpus = only_architectures(toolchain.host);
  if (toolchain.engine == Engine::Clang) {
    const Invocation invocation = whole_invocation(nvcc.arguments);
    if (is_for_clang(invocation)) {
      return std::make_unique<ClangEngine>(clang_setting(toolchain, invocation), nvcc, only_gpus);
    }
  }
  if (os::is_windows())
    return std::make_unique<MsvcDialect>(
        nvcc, only_gpus, [toolchain](const Path& cl) { return objection_to_pair(toolchain, cl); });
  return std::make_unique<NvccEngine>(nvcc, only_gpus);
}

}  // namespace

Split split_for(const Toolchain& toolchain, Split usual) {
  constexpr std::string_view kVariable = "CUKIT_SPLIT";
  if (toolchain.split && !os::variable(kVariable)) return *toolchain.split;
  const std::optional<std::string> written = setting(kVariable);
  if (!written) return usual;
  if (switch_is_off(kVariable)) return Split::Off;
  if (const std::optional<Split> split = split_named(*written)) return *split;
  throw Error(
      formatted("{} is `{}`", os::variable(kVariable) ? kVariable : "`split` in settings.toml", *written),
      "set it to off, ptxas or all", ExitCode::Usage);
}

std::unique_ptr<CompileEngine> engine_for(const Toolchain& toolchain, const os::Command& nvcc) {
  std::unique_ptr<CompileEngine> engine = unsplit_engine(toolchain, nvcc);
  const Split split = split_for(toolchain, Split::Off);
  if (split == Split::Off) return engine;
  return std::make_unique<SplitEngine>(std::move(engine), split, nvcc);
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

}  // namespace cukit
