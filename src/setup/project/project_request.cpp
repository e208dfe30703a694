#include "setup/project/project_request.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "setup/project/lock.hpp"

namespace cukit {

ToolRequest request_of(const Project& project, const std::string& target) {
  ToolRequest request{.cuda = project.cuda ? project.cuda->string() : "",
                      .host = project.host.value_or(""),
                      .components = project.components,
                      .architectures = project.architectures,
                      .target = target};
  if (project.source) request.from.source = source_named(*project.source);
  for (const InstallPlan& plan : locked_plans(project)) {
    const std::optional<Installed> pinned = find_locked(project, plan.tool);
    if (!pinned) {
      throw Error(formatted("{} pins {}, which is not installed", project.lock_file(), plan.id()),
                  "run `cukit setup` here, or set CUKIT_PROFILE to build with other tools",
                  ExitCode::NoToolchain);
    }
    if (plan.tool == Tool::Cuda) {
      request.cuda = pinned->folder.string();
    } else if (plan.tool == Tool::Msvc) {
      request.host = pinned->folder.string();
    } else if (target.empty()) {
      request.host = (pinned->folder / "bin" / tool_program(plan.tool)).string();
    }
  }
  return request;
}

ProfilePlace project_place(const Project& project, const ToolRequest& request) {
  const std::string key = KeyBuilder()
                              .add(request.cuda)
                              .add(request.host)
                              .add_list(request.components)
                              .add_list(request.architectures)
                              .key();
  const std::string file =
      formatted("{}{}.toml", key.substr(0, 16), target_suffix(request.target.value_or("")));
  return {project.file.string(), profile_path(Path("projects") / file)};
}

Profile with_project_settings(Profile profile, const Project& project) {
  if (!project.architectures.empty()) profile.architectures = project.architectures;
  if (project.engine) profile.engine = engine_named(*project.engine).value_or(profile.engine);
  return profile;
}

}  // namespace cukit
