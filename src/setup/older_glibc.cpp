#include "setup/older_glibc.hpp"

#include "base/text.hpp"
#include "compat/releases.hpp"
#include "detect/detect.hpp"
#include "detect/names.hpp"
#include "install/platform.hpp"
#include "os/system.hpp"
#include "setup/install_plans.hpp"

namespace cukit {
namespace {

std::optional<Version> release_to_suit(const std::string& cuda) {
  if (!cuda.empty()) return parse_cuda_spec(cuda) ? parse_cuda_spec(cuda) : toolkit_at(cuda).version;
  // Any toolkit here may be chosen, and the oldest takes the fewest compilers.
  const std::vector<Toolkit> toolkits = find_toolkits().found;
  if (!toolkits.empty()) return std::ranges::min(toolkits, {}, &Toolkit::version).version;
  const std::optional<Release> best = best_release_for(detect_devices());
  return best ? std::optional(best->cuda) : std::nullopt;
}

}  // namespace

Version parse_glibc(const std::string& written) {
  if (os::is_windows()) throw Error("--glibc is for Linux", "leave it out", ExitCode::Usage);
  const Version oldest = *source_facts("conda-forge").version("portable_glibc");
  const std::optional<Version> glibc = Version::parse(written);
  if (glibc && glibc->size() == 2 && glibc->part(0) == oldest.part(0) && *glibc >= oldest) return *glibc;
  throw Error(formatted("cukit cannot build for glibc `{}`", written),
              formatted("name {} or a later version", oldest), ExitCode::Usage);
}

std::optional<Path> compiler_for_glibc(const Version& glibc, const ToolRequest& request,
                                       const Prompts& prompts) {
  const std::optional<HostSpec> host = request.host.empty() ? HostSpec() : parse_host_spec(request.host);
  if (!host || host->family != HostFamily::Gcc || !request.target.value_or("").empty()) {
    throw Error("--glibc needs a GCC that cukit installs, and a build for this kind of machine",
                "leave out --target, and give --host only a version, such as gcc@13", ExitCode::Usage);
  }
  const InstallRequest gcc = narrowed_request(
      {.spec = {Tool::Gcc, host->version}, .from = {.mirror = request.from.mirror}, .glibc = glibc},
      release_to_suit(request.cuda));
  if (!find_installed(gcc)) {
    const std::string problem = formatted("no compiler here builds for glibc {}", glibc);
    if (prompts.installing != Installing::Allowed) {
      throw Error(problem,
                  prompts.installing == Installing::Forbidden ? "run this again without --no-install"
                                                              : prompts.how_to_consent + " to install one",
                  ExitCode::NoToolchain);
    }
    prompts.notify(problem);
    if (!prompts.install(plans_for({gcc}, prompts.notify))) return std::nullopt;
  }
  const std::optional<Installed> installed = find_installed(gcc);
  if (!installed) throw Error(formatted("{} did not come with glibc {}", gcc.spec, glibc));
  return installed->folder / "bin" / tool_program(Tool::Gcc);
}

}  // namespace cukit
