#include "setup/project_wishes.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"
#include "install/lock.hpp"

namespace cukit {
namespace {

bool grants_toolkit(const Toolkit& toolkit, const std::string& request) {
  const std::optional<Version> version = parse_cuda_spec(request);
  if (!version) return request.empty() || toolkit_at(request).nvcc == toolkit.nvcc;
  // An update's number, the 1 of 12.4.1, is not nvcc's own; only the store's folder names tell it.
  return version->size() <= 2 ? toolkit.version.matches(*version)
                              : toolkit.root.filename() == formatted("cuda-{}", *version);
}

bool grants_host(const HostCompiler& host, const std::string& request) {
  const std::optional<HostSpec> spec = parse_host_spec(request);
  return spec ? spec->matches(host) : request.empty() || host_at(request).path == host.path;
}

}  // namespace

Wishes wishes_of(const Project& project) {
  Wishes wishes{.cuda = project.cuda ? project.cuda->string() : "",
                .host = project.host.value_or(""),
                .components = project.components,
                .architectures = project.architectures};
  if (project.source) wishes.source = source_named(*project.source);
  for (const InstallPlan& plan : locked_plans(project)) {
    const std::optional<Installed> pinned = find_locked(project, plan.tool);
    if (!pinned) {
      throw Error(formatted("{} pins {}, which is not installed", project.lock_file(), plan.id()),
                  "run `cukit setup` here, or set CUKIT_PROFILE to build with other tools",
                  ExitCode::NoToolchain);
    }
    if (plan.tool == Tool::Cuda) {
      wishes.cuda = pinned->folder.string();
    } else {
      wishes.host = (pinned->folder / "bin" / tool_program(plan.tool)).string();
    }
  }
  return wishes;
}

bool grants(const Profile& profile, const Wishes& wishes) {
  try {
    const Toolkit toolkit = toolkit_at(profile.cuda);
    return grants_toolkit(toolkit, wishes.cuda) && grants_host(host_of(profile), wishes.host) &&
           toolkit_shortfall(toolkit, wishes).empty();
  } catch (const Error&) {
    return false;  // whoever goes on to use the profile reports what is wrong with it
  }
}

ProfilePlace project_place(const Project& project, const Wishes& wishes) {
  const std::string key = KeyBuilder()
                              .add(wishes.cuda)
                              .add(wishes.host)
                              .add_list(wishes.components)
                              .add_list(wishes.architectures)
                              .key();
  return {project.file.string(), settings_folder() / "profiles" / "projects" / (key.substr(0, 16) + ".toml")};
}

Profile with_project_settings(Profile profile, const Project& project) {
  if (!project.architectures.empty()) profile.architectures = project.architectures;
  if (project.engine) profile.engine = engine_named(*project.engine).value_or(profile.engine);
  return profile;
}

}  // namespace cukit
