#include "setup/target.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "detect/detect.hpp"
#include "os/system.hpp"
#include "profile/profile_folder.hpp"
#include "setup/cross_tools.hpp"
#include "setup/project/project_request.hpp"

namespace cukit {
namespace {

bool has_environment_profiles() {
  return is_folder(settings_folder() / "profiles" / "environments") ||
         is_folder(writable_profiles_folder() / "environments");
}

// Projects that ask for different tools each get their own profile in one environment.
ProfilePlace environment_place(const Path& environment, const ToolRequest& project) {
  const std::string key = KeyBuilder()
                              .add(environment.string())
                              .add(project.cuda)
                              .add(project.host)
                              .add_list(project.components)
                              .key();
  return {environment.string(), profile_path(Path("environments") / (key.substr(0, 16) + ".toml"))};
}

}  // namespace

ProfileTarget named_target(const std::string& name) { return {.place = {name, profile_file(name)}}; }

ProfileTarget general_target() {
  if (const std::optional<std::string> named = os::variable("CUKIT_PROFILE")) {
    if (!Path(*named).has_parent_path() && !named->ends_with(".toml")) return named_target(*named);
    return {.place = {*named, fs::absolute(*named)}, .is_users_file = true};
  }
  ProfileTarget target = named_target(name_in_use());
  target.project = find_project();
  if (!target.project) return target;

  target.request = request_of(*target.project, cross_target_of(earlier_profile(target)));
  const ToolRequest& request = target.request;
  const bool asks_for_tools = !request.cuda.empty() || !request.host.empty() || !request.components.empty() ||
                              !request.architectures.empty();
  if (asks_for_tools &&
      !(is_file(target.place.file) && satisfies(read_profile(target.place.file), request))) {
    target.place = project_place(*target.project, request);
  }
  return target;
}

bool is_cross(const ProfileTarget& target) {
  return !(target.request.target ? *target.request.target : cross_target_of(earlier_profile(target))).empty();
}

ProfileTarget active_target() {
  ProfileTarget target = general_target();
  // Every compile comes here, so no Python is started.
  if (os::variable("CUKIT_PROFILE") || !has_environment_profiles()) return target;
  const std::optional<Path> environment = environment_for({});
  if (!environment || is_cross(target)) return target;
  ProfileTarget own = target;
  own.place = environment_place(*environment, target.request);
  own.is_for_environment = true;
  return satisfies(earlier_profile(own), target.request) ? own : target;
}

ProfileTarget target_for_torch(ProfileTarget target, const Torch& torch, bool keeps_place) {
  ToolRequest& request = target.request;
  if (torch.environment && !keeps_place) {
    target.place = environment_place(*torch.environment, request);
    target.is_for_environment = true;
  }
  if (const auto version = parse_cuda_spec(request.cuda);
      request.cuda.empty() || (version && version->size() < 2))
    request.cuda = torch.cuda.string();
  // PyTorch's own headers include those of these libraries.
  append(request.components, {"cublas", "cusparse", "cusolver"});
  request.site_packages = real_path(torch.folder.parent_path());
  return target;
}

std::optional<Disagreement> project_disagreement(const ProfileTarget& target, const Torch& torch) {
  if (!target.project || target.request.cuda.empty()) return std::nullopt;
  const std::optional<Version> written = parse_cuda_spec(target.request.cuda);
  const Version asked = (written ? *written : toolkit_at(target.request.cuda).version).first(2);
  if (torch.cuda.matches(asked)) return std::nullopt;
  const bool stops_builds = asked.part(0) != torch.cuda.part(0);
  return Disagreement{
      formatted("{} asks for CUDA {}, and PyTorch {} was built with CUDA {}, so PyTorch will {}",
                written ? target.project->file : target.project->lock_file(), asked, torch.version,
                torch.cuda,
                stops_builds ? "refuse to build extensions here" : "warn when it builds an extension"),
      stops_builds};
}

Profile effective_profile(const ProfileTarget& target, Profile profile) {
  if (target.is_for_environment) {
    const Profile in_use = earlier_profile(named_target(name_in_use()));
    if (profile.architectures.empty()) profile.architectures = in_use.architectures;
    if (profile.flags.empty()) profile.flags = in_use.flags;
    if (profile.engine == Engine::Nvcc) profile.engine = in_use.engine;
    if (!profile.clang) profile.clang = in_use.clang;
    if (!profile.split) profile.split = in_use.split;
  }
  return target.project ? with_project_settings(std::move(profile), *target.project) : profile;
}

Profile earlier_profile(const ProfileTarget& target) {
  try {
    return read_profile(target.place.file);
  } catch (const Error&) {
    return {};  // adopt_profile() keeps a copy of what could not be read
  }
}

Profile profile_to_follow(const ProfileTarget& target) {
  const bool is_new_environment = target.is_for_environment && !is_file(target.place.file);
  return earlier_profile(is_new_environment ? general_target() : target);
}

ResolvedProfile adopt_profile(const ProfileTarget& target, const Profile& profile, const Notify& notify) {
  if (target.is_users_file) {
    throw Error(formatted("CUKIT_PROFILE names the file {}, which cukit does not change", target.place.file),
                "edit that file, or unset CUKIT_PROFILE", ExitCode::Usage);
  }
  ResolvedProfile resolved = resolve_target(target, profile, notify);
  if (const std::optional<Path> kept = write_profile(target.place.file, profile)) {
    notify(formatted("the profile that you had edited is kept as {}", *kept));
  }
  return resolved;
}

ResolvedProfile resolve_target(const ProfileTarget& target, const Profile& profile, const Notify& notify) {
  return resolve_profile(target.place, effective_profile(target, profile), notify);
}

}  // namespace cukit
