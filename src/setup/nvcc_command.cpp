#include "setup/nvcc_command.hpp"

#include "base/text.hpp"
#include "compat/releases.hpp"
#include "compile/arguments/outputs.hpp"
#include "compile/arguments/profile_arguments.hpp"
#include "detect/detect.hpp"
#include "install/components.hpp"
#include "profile/ccache.hpp"
#include "profile/script_environment.hpp"
#include "setup/base_folder.hpp"

namespace cukit {
namespace {

Strings libraries_for(const LocalSources& sources) {
  Strings libraries;
  if (sources.calls_driver_api && has(sources.header_names, "cuda.h")) libraries.emplace_back("cuda");
  for (const std::string& header : sources.header_names) {
    for (const std::string& library : component_with_header(header).value_or(Component()).libraries) {
      if (library != "cuda" && !has(libraries, library)) libraries.push_back(library);
    }
  }
  return libraries;
}

}  // namespace

os::Command nvcc_command(const Toolchain& toolchain, const Strings& arguments) {
  const Invocation users = whole_invocation(arguments);
  os::Command nvcc{toolchain.toolkit.nvcc, profile_arguments(toolchain, users), toolchain.environment};
  // What vcvars sets would put the profile's cl.exe and headers before those of the user's compiler.
  if (toolchain.host.family == HostFamily::Msvc && !keeps_compiler(toolchain, users)) {
    nvcc.environment.clear();
    add_unlisted_headers(nvcc.environment, toolchain.toolkit);
  }
  // ccache learns what a compile depends on from a run with -E, or in its depend mode from the dependency
  // file.
  if (is_under_ccache() && (users.has("--preprocess") || wants_dependencies(users))) {
    const std::optional<BaseFolder> base = base_folder_for(users.cuda_sources(), toolchain.engine);
    append(nvcc.arguments, ccache_arguments(toolchain, base && base->is_named ? base->folder : Path()));
  }
  append(nvcc.arguments, arguments);
  return nvcc;
}

LocalSources sources_of(const BuildRequest& request) {
  const Strings folders = whole_invocation(request.nvcc_arguments).items("--include-path");
  return scan_local_sources(request.files, {folders.begin(), folders.end()});
}

os::Command build_command(const BuildRequest& request, const Toolchain& toolchain) {
  BuildNeeds needs{toolchain.architectures};
  if (needs.architectures.empty() && !whole_invocation(request.nvcc_arguments).names_architecture()) {
    needs.architectures =
        architectures_for(devices_for(toolchain.host).gpus, architectures_of(toolchain.toolkit.version));
  }
  if (request.emit == Emit::Executable) needs.libraries = libraries_for(sources_of(request));
  return nvcc_command(toolchain, build_arguments(request, needs, toolchain.toolkit));
}

}  // namespace cukit
