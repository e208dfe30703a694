#include "cli/installing.hpp"

#include <chrono>

#include "base/text.hpp"
#include "cli/install_output.hpp"
#include "compat/releases.hpp"
#include "detect/detect.hpp"
#include "install/driver_advice.hpp"
#include "install/lock.hpp"
#include "install/store.hpp"

namespace cukit::cli {
namespace {

std::function<bool(const Version&)> toolkits_for_this_machine() {
  return [devices = detect_devices()](const Version& cuda) {
    return (!devices.driver || cuda.first(2) <= devices.driver->cuda_version) &&
           std::ranges::all_of(devices.gpus, [&](const Gpu& gpu) { return targets_gpu(cuda, gpu.arch); });
  };
}

std::optional<Version> newest_toolkit_here() {
  std::optional<Version> newest;
  for (const Toolkit& toolkit : find_toolkits().found)
    newest = std::max(newest, std::optional(toolkit.version));
  return newest;
}

void advise_on_driver(const Version& cuda) {
  const std::optional<Driver> driver = detect_devices().driver;
  const DriverFit fit = driver ? driver_fit(cuda, *driver) : DriverFit::TooOld;
  if (fit == DriverFit::Full) return;
  const std::optional<Release> release = release_of(cuda);
  const std::string needed = release && !release->driver().empty()
                                 ? formatted("NVIDIA driver {} or newer", release->driver().first(2))
                                 : formatted("an NVIDIA driver for CUDA {}", cuda.first(2));
  print_note(
      formatted("note: to run {}what CUDA {} builds takes {}, and this machine has {}. That needs root, so "
                "cukit leaves it to you: {}",
                fit == DriverFit::CubinsOnly ? "the PTX in " : "", cuda.first(2), needed,
                driver ? driver->version : "none", driver_install_advice()));
}

Path install_with_progress(const InstallPlan& plan, const std::optional<std::string>& mirror) {
  const auto start = std::chrono::steady_clock::now();
  Installed installed;
  {
    ProgressBar bar(plan.id(), packages_to_fetch(plan));
    installed = carry_out(plan, mirror, bar.progress(), print_note);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  print_note(formatted("{} {} in {:.1f} s", styled("Installed", Style::Good, os::Stream::Err), installed.id(),
                       time.count()));
  if (plan.tool == Tool::Cuda) advise_on_driver(plan.version);
  return installed.folder;
}

}  // namespace

InstallRequest narrowed_request(InstallRequest request, const std::optional<Version>& cuda) {
  if (request.suits || !request.spec.version.empty()) return request;
  if (request.spec.tool == Tool::Cuda) {
    if (!request.portable) request.suits = toolkits_for_this_machine();
    return request;
  }
  const std::optional<Version> toolkit = cuda ? cuda : newest_toolkit_here();
  const Release release = (toolkit ? release_of(*toolkit) : std::nullopt).value_or(known_releases().back());
  const Version newest = request.spec.tool == Tool::Gcc     ? release.max_gcc
                         : request.spec.tool == Tool::Clang ? release.max_clang
                                                            : Version();
  request.suits = [newest](const Version& version) { return version.first(newest.size()) <= newest; };
  return request;
}

std::vector<InstallPlan> plans_for(const std::vector<InstallRequest>& requests) {
  std::vector<InstallPlan> plans(requests.size());
  std::optional<Version> cuda;
  // Toolkits first: they decide which compilers suit.
  for (const bool toolkits : {true, false}) {
    for (std::size_t index = 0; index < requests.size(); ++index) {
      if ((requests[index].spec.tool == Tool::Cuda) != toolkits) continue;
      const InstallRequest request = narrowed_request(requests[index], cuda);
      const std::optional<Installed> installed = request.portable ? std::nullopt : find_installed(request);
      plans[index] = installed ? installed->plan : plan_install(request, print_note);
      if (toolkits) cuda = plans[index].version;
    }
  }
  return plans;
}

void agree_to_download(const std::vector<InstallPlan>& plans, bool yes) {
  for (const InstallPlan& plan : plans) print_note(plan_summary(plan, os::Stream::Err));
  if (yes || plans.empty()) return;
  if (!can_ask()) {
    throw Error("there is no terminal at which to ask before downloading",
                "pass --yes to accept those licences");
  }
  if (!confirm("Accept the licences and download?", true)) throw Error("nothing was installed");
}

Paths install_plans(const std::vector<InstallPlan>& plans, const std::optional<std::string>& mirror,
                    bool yes) {
  std::vector<InstallPlan> downloads;
  for (InstallPlan missing : plans) {
    missing.packages = packages_to_fetch(missing);
    if (!missing.packages.empty() && !has(downloads, missing)) downloads.push_back(std::move(missing));
  }
  agree_to_download(downloads, yes);
  Paths folders;
  for (const InstallPlan& plan : plans) {
    const std::optional<Installed> installed = install_to_extend(plan);
    const bool is_whole =
        installed && packages_to_fetch(plan).empty() && installed->plan.has_components(plan.components);
    if (is_whole) print_note(installed->id() + " is installed already");
    folders.push_back(is_whole ? installed->folder : install_with_progress(plan, mirror));
  }
  return folders;
}

Paths ensure_installed(const std::vector<InstallRequest>& requests, bool yes) {
  return install_plans(plans_for(requests), requests.empty() ? std::nullopt : requests.front().from.mirror,
                       yes);
}

Paths ensure_locked_installed(const Project& project, bool yes) {
  return install_plans(locked_plans(project), std::nullopt, yes);
}

std::vector<Option> source_options() {
  return {{"--source", "NAME", "use this source and no other", source_names()},
          {"--mirror", "URL", "the source's address, or a folder made by --download-only"},
          {"--platform",
           "NAME",
           "for another kind of machine",
           {"linux-x86_64", "linux-aarch64", "windows-x86_64"}}};
}

SourceChoice source_choice(const Arguments& arguments) {
  const std::optional<std::string> source = arguments.value("--source");
  return {source ? std::optional(source_named(*source)) : std::nullopt, arguments.value("--mirror")};
}

}  // namespace cukit::cli
