#include "setup/install_plans.hpp"

#include "base/settings.hpp"
#include "base/text.hpp"
#include "compat/releases.hpp"
#include "detect/detect.hpp"
#include "detect/windows/compiler.hpp"
#include "detect/windows/toolset_limits.hpp"
#include "install/driver_advice.hpp"
#include "install/platform.hpp"
#include "install/store.hpp"
#include "install/wheels/linked_toolkit.hpp"
#include "setup/scope.hpp"

namespace cukit {
namespace {

std::function<bool(const Version&)> toolkits_for_this_machine() {
  return [devices = detect_devices()](const Version& cuda) {
    if (devices.jetson) return cuda.matches(devices.jetson->usual);
    return (!devices.driver || cuda.first(2) <= devices.driver->cuda_version) &&
           std::ranges::all_of(devices.gpus, [&](const Gpu& gpu) { return targets_gpu(cuda, gpu.arch); });
  };
}

// A Jetson's driver is part of JetPack, and NVIDIA's upgrade package puts a newer one beside it.
std::optional<std::string> upgrade_note(const Version& cuda, const Version& driver_cuda) {
  const DriverFit fit = driver_fit(cuda, {.cuda_version = driver_cuda});
  if (fit == DriverFit::Full) return std::nullopt;
  return formatted(
      "note: this Jetson's driver is for CUDA {}. To run {}what CUDA {} builds, install NVIDIA's upgrade "
      "package "
      "for it (cuda-compat), which needs root, and put its folder on LD_LIBRARY_PATH",
      driver_cuda, fit == DriverFit::CubinsOnly ? "the PTX in " : "", cuda.first(2));
}

std::optional<Version> newest_toolkit_here() {
  std::optional<Version> newest;
  for (const Toolkit& toolkit : find_toolkits().found)
    newest = std::max(newest, std::optional(toolkit.version));
  return newest;
}

}  // namespace

InstallRequest narrowed_request(InstallRequest request, const std::optional<Version>& cuda) {
  // msvc@2022 leaves the toolset open too.
  if (request.suits || request.spec.version.size() > (request.spec.tool == Tool::Msvc ? 1U : 0U))
    return request;
  // The toolkit in use has been chosen already, whether or not this machine can run its programs.
  if (const std::optional<Installed> used =
          request.in_use.empty() || request.portable ? std::nullopt : installed_at(request.in_use)) {
    request.spec.version = used->plan.version;
    return request;
  }
  if (request.spec.tool == Tool::Cuda) {
    const Version usual = install_platform(request.platform).usual_cuda;
    if (!request.portable) {
      request.suits = toolkits_for_this_machine();
    } else if (!usual.empty()) {
      request.suits = [usual](const Version& version) { return version.first(2) <= usual; };
    }
    return request;
  }
  const std::optional<Version> toolkit = cuda ? cuda : newest_toolkit_here();
  const Release release = (toolkit ? release_of(*toolkit) : std::nullopt).value_or(known_releases().back());
  if (request.spec.tool == Tool::Msvc) {
    const bool is_open = request.spec.version.empty() && !request.portable;
    request.suits = [release, is_open](const Version& toolset) {
      return toolset_suits({19, toolset.part(1)}, release.cuda, release.max_msvc) &&
             !(is_open && runtime_too_old_for(toolset));
    };
    return request;
  }
  const Version newest = request.spec.tool == Tool::Gcc     ? release.max_gcc
                         : request.spec.tool == Tool::Clang ? release.max_clang
                                                            : Version();
  request.suits = [newest](const Version& version) { return version.first(newest.size()) <= newest; };
  return request;
}

InstallRequest request_beside_wheels(InstallRequest request, const Path& site_packages) {
  const std::optional<Version> release =
      site_packages.empty() ? std::nullopt : release_of_wheels(site_packages);
  if (!release || request.spec.tool != Tool::Cuda || !release->matches(request.spec.version)) return request;
  if (find_installed({.spec = request.spec})) return request;
  request.spec.version = *release;
  if (!request.from.source && !setting("CUKIT_SOURCE") && release->part(0) >= 13)
    request.from.source = SourceKind::Pypi;
  return request;
}

Path toolkit_in_use() {
  try {
    const Path cuda = earlier_profile(active_scope()).cuda;
    return cuda.empty() ? cuda : compiler_folder(toolkit_at(cuda));
  } catch (const Error&) {
    return {};  // installing may be the very cure for a profile that cannot be used
  }
}

std::vector<InstallPlan> plans_for(const std::vector<InstallRequest>& requests, const Notify& notify) {
  std::vector<InstallPlan> plans(requests.size());
  std::optional<Version> cuda;
  // Toolkits first: they decide which compilers suit.
  for (const bool toolkits : {true, false}) {
    for (std::size_t index = 0; index < requests.size(); ++index) {
      if ((requests[index].spec.tool == Tool::Cuda) != toolkits) continue;
      const InstallRequest request = narrowed_request(requests[index], cuda);
      const std::optional<Installed> installed = request.portable ? std::nullopt : find_installed(request);
      plans[index] = installed ? installed->plan : plan_install(request, notify);
      if (toolkits) cuda = plans[index].version;
    }
  }
  return plans;
}

std::optional<std::string> driver_note(const Version& cuda) {
  const Devices devices = detect_devices();
  if (devices.jetson)
    return upgrade_note(cuda, devices.driver ? devices.driver->cuda_version : devices.jetson->cuda);
  const std::optional<Driver>& driver = devices.driver;
  const DriverFit fit = driver ? driver_fit(cuda, *driver) : DriverFit::TooOld;
  if (fit == DriverFit::Full) return std::nullopt;
  const std::optional<Release> release = release_of(cuda);
  const std::string needed = release && !release->driver().empty()
                                 ? formatted("NVIDIA driver {} or newer", release->driver().first(2))
                                 : formatted("an NVIDIA driver for CUDA {}", cuda.first(2));
  return formatted(
      "note: to run {}what CUDA {} builds takes {}, and this machine has {}. That needs root, so "
      "cukit leaves it to you: {}",
      fit == DriverFit::CubinsOnly ? "the PTX in " : "", cuda.first(2), needed,
      driver ? driver->version : "none", driver_install_advice());
}

}  // namespace cukit
