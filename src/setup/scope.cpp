#include "setup/scope.hpp"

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

// The components matter only where they are the reason for other tools. A toolkit of cukit's just grows.
ToolRequest request_of(const FolderChoice& choice) {
  if (!choice.names_tools()) return {};
  return {
      .cuda = choice.cuda.value_or(Version()).string(), .host = choice.host, .components = choice.components};
}

// The key has the compiler in use, so that the folder follows a change of it.
ProfilePlace folder_place(const Path& folder, const ToolRequest& request, const Profile& in_use) {
  const std::string key = KeyBuilder()
                              .add(request.cuda)
                              .add(request.host)
                              .add_list(request.components)
                              .add(in_use.host.string())
                              .key();
  return {folder.string(), profile_path(Path("projects") / (key.substr(0, 16) + ".toml"))};
}

}  // namespace

ProfileScope named_scope(const std::string& name) { return {.place = {name, profile_file(name)}}; }

ProfileScope general_scope(const FolderChoice& choice) {
  if (const std::optional<std::string> named = os::variable("CUKIT_PROFILE")) {
    if (!Path(*named).has_parent_path() && !named->ends_with(".toml")) return named_scope(*named);
    return {.place = {*named, fs::absolute(*named)}, .is_users_file = true};
  }
  ProfileScope scope = named_scope(name_in_use());
  scope.project = find_project();
  if (scope.project) {
    scope.stated = request_of(*scope.project, cross_target_of(earlier_profile(scope)));
    scope.stated_in = parse_cuda_spec(scope.stated.cuda) ? scope.project->file : scope.project->lock_file();
  }
  if (const std::optional<VersionFile> found =
          scope.stated.cuda.empty() ? find_version_file() : std::nullopt) {
    scope.stated.cuda = found->cuda.string();
    scope.stated_in = found->file;
  }
  scope.request = layered({scope.stated, request_of(choice)});
  const ToolRequest& request = scope.request;
  const bool asks_for_tools = !request.cuda.empty() || !request.host.empty() || !request.components.empty() ||
                              !request.architectures.empty();
  if (!asks_for_tools || (is_file(scope.place.file) && satisfies(read_profile(scope.place.file), request)))
    return scope;
  scope.is_for_folder = !scope.project;
  scope.place = scope.project ? project_place(*scope.project, request)
                              : folder_place(choice.folder, request, earlier_profile(scope));
  return scope;
}

bool is_cross(const ProfileScope& scope) {
  return !(scope.request.target ? *scope.request.target : cross_target_of(earlier_profile(scope))).empty();
}

ProfileScope active_scope() { return scope_in_environment(general_scope(), {}); }

ProfileScope scope_in_environment(ProfileScope scope, const Strings& command) {
  // Every compile comes here, so no Python is started.
  if (os::variable("CUKIT_PROFILE") || !has_environment_profiles()) return scope;
  const std::optional<Path> environment = environment_for(command);
  if (!environment || is_cross(scope)) return scope;
  ProfileScope own = scope;
  own.place = environment_place(*environment, scope.stated);
  own.is_for_environment = true;
  own.request = scope.stated;
  return satisfies(earlier_profile(own), own.request) ? own : scope;
}

ProfileScope scope_for_torch(ProfileScope scope, const Torch& torch, bool keeps_place) {
  ToolRequest& request = scope.request;
  // PyTorch's release overrules one that cukit chose for the folder.
  if (request.cuda != scope.stated.cuda && request.cuda != torch.cuda.string()) request = scope.stated;
  if (torch.environment && !keeps_place) {
    scope.place = environment_place(*torch.environment, scope.stated);
    scope.is_for_environment = true;
  }
  if (const auto version = parse_cuda_spec(request.cuda);
      request.cuda.empty() || (version && version->size() < 2))
    request.cuda = torch.cuda.string();
  // PyTorch's own headers include those of these libraries.
  append(request.components, {"cublas", "cusparse", "cusolver"});
  request.site_packages = real_path(torch.folder.parent_path());
  return scope;
}

ProfileScope scope_for_packages(ProfileScope scope, const PythonFolders& python, const CudaPackages& packages,
                                bool keeps_place) {
  ToolRequest& request = scope.request = scope.stated;
  if (python.environment && !keeps_place) {
    scope.place = environment_place(*python.environment, scope.stated);
    scope.is_for_environment = true;
  }
  const std::optional<Version> written = parse_cuda_spec(request.cuda);
  const Version stated = request.cuda.empty() ? Version()
                         : written            ? *written
                                              : toolkit_at(request.cuda).version;
  if (!stated.empty() && !stated.matches(packages.cuda.first(1))) {
    throw Error(formatted("{} asks for CUDA {}, and this Python's packages need CUDA {}", scope.stated_in,
                          stated.first(2), packages.cuda),
                "change that file, or install the packages for its CUDA", ExitCode::NoToolchain);
  }
  if (stated.size() < 2 && packages.cuda.size() > stated.size()) request.cuda = packages.cuda.string();
  append(request.components, packages.components);
  request.site_packages = python.site_packages;
  return scope;
}

std::optional<Disagreement> project_disagreement(const ProfileScope& scope, const Torch& torch) {
  if (scope.stated.cuda.empty()) return std::nullopt;
  const std::optional<Version> written = parse_cuda_spec(scope.stated.cuda);
  const Version asked = (written ? *written : toolkit_at(scope.stated.cuda).version).first(2);
  if (torch.cuda.matches(asked)) return std::nullopt;
  const bool stops_builds = asked.part(0) != torch.cuda.part(0);
  return Disagreement{
      formatted("{} asks for CUDA {}, and PyTorch {} was built with CUDA {}, so PyTorch will {}",
                scope.stated_in, asked, torch.version, torch.cuda,
                stops_builds ? "refuse to build extensions here" : "warn when it builds an extension"),
      stops_builds};
}

Profile effective_profile(const ProfileScope& scope, Profile profile) {
  if (scope.is_for_environment || scope.is_for_folder) {
    const Profile in_use = earlier_profile(named_scope(name_in_use()));
    if (profile.architectures.empty()) profile.architectures = in_use.architectures;
    if (profile.flags.empty()) profile.flags = in_use.flags;
    if (profile.engine == Engine::Nvcc) profile.engine = in_use.engine;
    if (!profile.clang) profile.clang = in_use.clang;
    if (!profile.split) profile.split = in_use.split;
  }
  return scope.project ? with_project_settings(std::move(profile), *scope.project) : profile;
}

Profile earlier_profile(const ProfileScope& scope) {
  try {
    return read_profile(scope.place.file);
  } catch (const Error&) {
    return {};  // adopt_profile() keeps a copy of what could not be read
  }
}

Profile profile_to_follow(const ProfileScope& scope) {
  if (is_file(scope.place.file)) return earlier_profile(scope);
  if (scope.is_for_environment) return profile_to_follow(general_scope());
  return scope.is_for_folder ? earlier_profile(named_scope(name_in_use())) : Profile();
}

ResolvedProfile adopt_profile(const ProfileScope& scope, const Profile& profile, const Notify& notify) {
  if (scope.is_users_file) {
    throw Error(formatted("CUKIT_PROFILE names the file {}, which cukit does not change", scope.place.file),
                "edit that file, or unset CUKIT_PROFILE", ExitCode::Usage);
  }
  ResolvedProfile resolved = resolve_scope(scope, profile, notify);
  if (const std::optional<Path> kept = write_profile(scope.place.file, profile)) {
    notify(formatted("the profile that you had edited is kept as {}", *kept));
  }
  return resolved;
}

ResolvedProfile resolve_scope(const ProfileScope& scope, const Profile& profile, const Notify& notify) {
  return resolve_profile(scope.place, effective_profile(scope, profile), notify);
}

}  // namespace cukit
