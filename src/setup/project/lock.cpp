#include "setup/project/lock.hpp"

#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/windows/compiler.hpp"
#include "detect/windows/visual_studio.hpp"
#include "install/components.hpp"
#include "install/microsoft/source.hpp"
#include "install/platform.hpp"
#include "install/store.hpp"
#include "setup/install_plans.hpp"

namespace cukit {
namespace {

std::string request_title(const InstallRequest& request) {
  return formatted("{}{} for {}", request.spec,
                   request.components.empty() ? "" : " with " + join(request.components, ", "),
                   install_platform(request.platform).name);
}

std::vector<InstallRequest> requests_to_lock(const Project& project, const std::vector<InstallPlan>& pinned,
                                             const LockOptions& options) {
  std::set<std::string> platforms(project.platforms.begin(), project.platforms.end());
  platforms.insert(install_platform().name);
  for (const InstallPlan& plan : pinned) platforms.insert(plan.platform);
  for (const std::string& name : options.platforms) platforms.insert(install_platform(name).name);
  std::vector<InstallRequest> requests;
  for (const std::string& platform : platforms) append(requests, project_requests(project, platform));
  for (InstallRequest& request : requests) {
    if (options.from.source && request.spec.tool == Tool::Cuda) request.from.source = options.from.source;
    request.from.mirror = options.from.mirror;
    request.portable = true;
  }
  return requests;
}

// Whether the spec is MSVC's, and a Visual Studio here has such a toolset.
bool studio_has(const ToolSpec& spec) {
  if (spec.tool != Tool::Msvc) return false;
  static const std::vector<VisualStudio> kStudios = find_visual_studios();
  for (const VisualStudio& studio : kStudios) {
    for (const Path& compiler : compilers_of_studio(studio.root)) {
      const auto toolset = Version::parse(toolset_folder_of(compiler).value_or("").filename().string());
      if (toolset && spec.covers(*toolset)) return true;
    }
  }
  return false;
}

bool pins_exactly(const InstallPlan& plan, const InstallRequest& request) {
  return plan_meets(plan, request) && plan.components == component_names(request.components);
}

InstallPlan plan_to_lock(InstallRequest request, const std::vector<InstallPlan>& earlier,
                         const Notify& notify) {
  for (const InstallPlan& plan : earlier) {
    if (pins_exactly(plan, request)) return plan;
  }
  // A change of components is no reason to move to another release.
  InstallRequest bare = request;
  bare.components.clear();
  for (const InstallPlan& plan : earlier) {
    if (plan_meets(plan, bare)) request.spec.version = plan.version;
  }
  return plan_install(request, notify);
}

}  // namespace

std::vector<InstallRequest> project_requests(const Project& project, const std::string& platform) {
  std::vector<InstallRequest> requests = {{.spec = {Tool::Cuda, project.cuda.value_or(Version())},
                                           .components = project.components,
                                           .platform = platform}};
  if (project.source) requests.front().from.source = source_named(*project.source);
  const std::string host = project.host.value_or("");
  if (!tool_named(host.substr(0, host.find('@')))) return requests;
  const ToolSpec compiler = parse_tool_spec(host);
  const bool is_msvc = compiler.tool == Tool::Msvc;
  if (install_platform(platform).is_windows() ? is_msvc && microsoft_may_have(compiler) : !is_msvc)
    requests.push_back({.spec = compiler, .platform = platform});
  return requests;
}

std::vector<InstallRequest> requests_without_lock(const Project& project, const std::string& platform) {
  std::vector<InstallRequest> requests = project_requests(project, platform);
  if (platform.empty() && studio_has(requests.back().spec)) requests.pop_back();
  return requests;
}

std::vector<InstallPlan> read_lock(const Project& project) {
  return is_file(project.lock_file()) ? read_plans(read_toml_file(project.lock_file()))
                                      : std::vector<InstallPlan>();
}

std::vector<InstallPlan> locked_plans(const Project& project, const std::string& platform) {
  if (!is_file(project.lock_file())) return {};
  const std::vector<InstallPlan> pinned = read_lock(project);
  std::vector<InstallPlan> plans;
  for (const InstallRequest& request : project_requests(project, platform)) {
    const auto plan =
        std::ranges::find_if(pinned, [&](const InstallPlan& one) { return plan_meets(one, request); });
    // A lock may leave MSVC to Visual Studio.
    if (plan == pinned.end() && request.spec.tool == Tool::Msvc) continue;
    if (plan == pinned.end()) {
      throw Error(formatted("{} does not pin {}, which cukit.toml asks for", project.lock_file(),
                            request_title(request)),
                  formatted("run `cukit lock{}`", platform.empty() ? "" : " --platform " + platform));
    }
    if (!platform.empty() || !studio_has({plan->tool, plan->version})) plans.push_back(*plan);
  }
  return plans;
}

std::vector<InstallPlan> plans_to_lock(const Project& project, const LockOptions& options,
                                       const Notify& notify) {
  const std::vector<InstallPlan> pinned = read_lock(project);
  std::vector<InstallPlan> plans;
  std::optional<Version> cuda;
  for (const InstallRequest& request : requests_to_lock(project, pinned, options)) {
    plans.push_back(plan_to_lock(narrowed_request(request, cuda),
                                 options.update ? std::vector<InstallPlan>() : pinned, notify));
    if (request.spec.tool == Tool::Cuda) cuda = plans.back().version;
  }
  return plans;
}

void check_lock(const Project& project, const LockOptions& options) {
  const auto outdated = [&](const std::string& why) {
    return Error(formatted("{} {}", project.lock_file(), why), "run `cukit lock`, and commit the file");
  };
  if (!is_file(project.lock_file())) throw outdated("is missing");
  std::vector<InstallPlan> pinned = read_lock(project);
  std::optional<Version> cuda;
  for (const InstallRequest& open : requests_to_lock(project, pinned, options)) {
    const InstallRequest request = narrowed_request(open, cuda);
    const auto plan =
        std::ranges::find_if(pinned, [&](const InstallPlan& one) { return pins_exactly(one, request); });
    if (plan == pinned.end() && request.spec.tool == Tool::Msvc) continue;
    if (plan == pinned.end()) throw outdated("is out of date: cukit.toml asks for " + request_title(request));
    if (plan->tool == Tool::Cuda) cuda = plan->version;
    pinned.erase(plan);
  }
  if (!pinned.empty()) throw outdated("is out of date: cukit.toml no longer asks for " + pinned.front().id());
}

std::optional<Installed> find_locked(const Project& project, Tool tool) {
  for (const InstallPlan& plan : locked_plans(project)) {
    if (plan.tool == tool && packages_to_fetch(plan).empty()) return install_to_extend(plan);
  }
  return std::nullopt;
}

}  // namespace cukit
