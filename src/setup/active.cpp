#include "setup/active.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "compile/arguments/profile_arguments.hpp"
#include "detect/names.hpp"
#include "os/system.hpp"
#include "profile/profile_folder.hpp"
#include "setup/scope.hpp"

namespace cukit {
namespace {

ToolRequest request_with_architectures(const ProfileScope& scope) {
  ToolRequest request = scope.request;
  request.architectures = effective_profile(scope, earlier_profile(scope)).architectures;
  return request;
}

ResolvedProfile adopt_choice(const ProfileScope& scope, const Choice& choice, const Notify& notify) {
  Profile profile = profile_with_pair(earlier_profile(scope), *choice.chosen);
  profile.automatic = true;
  ResolvedProfile resolved = adopt_profile(scope, profile, notify);
  notify(formatted("profile `{}` now uses {}", scope.place.name,
                   pair_title(choice.chosen->toolkit, choice.chosen->host)));
  for (const std::string& warning : choice.warnings) notify(warning);
  return resolved;
}

// The caller holds the lock on the profiles.
ResolvedProfile choose_afresh(const ProfileScope& scope, const Prompts& prompts) {
  const Profile kept = scope.is_for_folder ? profile_to_follow(scope) : Profile();
  const Choice choice = choose_or_install(request_with_architectures(scope), kept, prompts);
  if (choice.chosen) return adopt_choice(scope, choice, prompts.notify);
  const Error error = no_pair_error(choice);
  if (!scope.project && !scope.is_for_folder) throw Error(error);
  const Path asker = scope.project             ? scope.project->file
                     : scope.stated_in.empty() ? Path(scope.place.name)
                                               : scope.stated_in;
  const bool points_to_setup = !choice.to_install.empty() && prompts.installing == Installing::Forbidden;
  throw Error(formatted("{}: {}", asker, error.what()),
              points_to_setup ? "run `cukit setup` here to install what it asks for" : error.hint(),
              error.code());
}

ResolvedProfile load_or_repair(const ProfileScope& scope, const Prompts& prompts) {
  const Notify& notify = prompts.notify;
  const Profile profile = read_profile(scope.place.file);
  try {
    return resolve_scope(scope, profile, notify);
  } catch (const Error& error) {
    require_valid_settings();
    if (!profile.automatic || scope.is_users_file) throw;
    // One command's variables must not change the compiler of every later one.
    for (const char* name : {"GCC_EXEC_PREFIX", "COMPILER_PATH", "CPATH", "CPLUS_INCLUDE_PATH"}) {
      if (os::variable(name) && is_file(profile.host) && fs::exists(profile.cuda))
        throw Error(error.what(), formatted("try without {}; or {}", name, error.hint()),
                    ExitCode::NoToolchain);
    }
    const std::unique_ptr<Lease> lock = lock_profiles();
    // Another compile may have repaired it while this one waited.
    const Profile latest = read_profile(scope.place.file);
    if (profile_text(latest) != profile_text(profile)) return resolve_scope(scope, latest, notify);
    notify(formatted("{}; choosing again", error.what()));
    return choose_afresh(scope, prompts);
  }
}

// A name that the user gave must exist, so that a typing error does not become a new profile.
bool must_exist(const ProfileScope& scope) {
  const bool for_project = scope.project && scope.place.name == scope.project->file.string();
  return scope.place.name != "default" && !for_project && !scope.is_for_folder;
}

bool profile_exists(const ProfileScope& scope) {
  if (fs::exists(scope.place.file)) return true;
  if (scope.is_users_file) {
    throw Error(formatted("CUKIT_PROFILE names the file {}, which is not there", scope.place.file),
                "correct or unset CUKIT_PROFILE", ExitCode::NoToolchain);
  }
  if (must_exist(scope)) throw no_such_profile(scope.place.name, ExitCode::NoToolchain);
  return false;
}

ResolvedProfile open_profile(const ProfileScope& scope, const Prompts& prompts) {
  if (!profile_exists(scope)) {
    const std::unique_ptr<Lease> lock = lock_profiles();
    if (!profile_exists(scope)) return choose_afresh(scope, prompts);
  }
  return load_or_repair(scope, prompts);
}

// The command may have nothing to do with PyTorch, so a toolkit that does not suit it is only a warning.
ResolvedProfile profile_despite_torch(const ProfileScope& general, const Torch& torch, const Choice& choice,
                                      const Notify& notify) {
  const std::string problem = formatted("no toolkit here suits PyTorch {} of {}: {}", torch.version,
                                        torch.environment.value_or(""), choice.problem);
  const std::string cure =
      formatted("run `cukit setup --python {}`", shell_quoted(torch.environment.value_or("").string()));
  try {
    ResolvedProfile resolved = open_profile(general, {notify});
    notify(formatted("warning: {}; using {}. To build extensions, {}", problem,
                     title_of(resolved.toolchain.toolkit), cure));
    return resolved;
  } catch (const Error&) {
    if (is_file(general.place.file)) throw;
    throw Error(problem, cure, ExitCode::NoToolchain);
  }
}

ResolvedProfile profile_for_torch(const ProfileScope& general, const Torch& torch, const Prompts& prompts) {
  const Notify& notify = prompts.notify;
  if (const std::optional<Disagreement> disagreement = project_disagreement(general, torch)) {
    notify("warning: " + disagreement->sentence);
    if (disagreement->stops_builds) return open_profile(general, prompts);
  }
  const ProfileScope scope = scope_for_torch(general, torch);
  const bool exists = is_file(scope.place.file);
  const Profile earlier = profile_to_follow(scope);
  if (satisfies(earlier, scope.request) || (exists && !is_sealed(read_file(scope.place.file))))
    return open_profile(exists ? scope : general, prompts);
  const Choice choice = choose_or_install(request_with_architectures(scope), earlier, prompts);
  return choice.chosen ? adopt_choice(scope, choice, notify)
                       : profile_despite_torch(general, torch, choice, notify);
}

}  // namespace

ResolvedProfile active_profile(const Notify& notify) { return open_profile(active_scope(), {notify}); }

ResolvedProfile profile_for_command(const Strings& command, const FolderChoice& choice,
                                    const Prompts& prompts) {
  const std::optional<Torch> torch = os::variable("CUKIT_PROFILE") ? std::nullopt : torch_for(command);
  const ProfileScope general = general_scope(choice);
  return torch && !is_cross(general) ? profile_for_torch(general, *torch, prompts)
                                     : open_profile(scope_in_environment(general, command), prompts);
}

Path one_off_profile(const ToolRequest& flags, const Prompts& prompts) {
  const ProfileScope scope = active_scope();
  Profile profile = effective_profile(
      scope, profile_exists(scope) ? read_profile(scope.place.file) : profile_to_follow(scope));
  const ToolRequest request = layered({flags,
                                       {.cuda = scope.request.cuda,
                                        .host = scope.request.host,
                                        .architectures = profile.architectures,
                                        .target = scope.request.target}});
  const Choice choice = choose_or_install(request, profile, prompts);
  if (!choice.chosen) throw no_pair_error(choice);
  for (const std::string& warning : choice.warnings) prompts.notify(warning);
  profile = profile_with_pair(profile, *choice.chosen);
  profile.automatic = false;
  const std::string text = profile_text(profile);
  Path file = shims_folder() / formatted("profile-{}.toml", hash_of(text).substr(0, 10));
  if (!is_file(file)) write_file_atomically(file, text);
  return file;
}

Toolchain active_toolchain(const Notify& notify) { return active_profile(notify).toolchain; }

std::optional<Toolchain> existing_toolchain(const Notify& notify) {
  const ProfileScope scope = active_scope();
  if (!profile_exists(scope)) return std::nullopt;
  return load_or_repair(scope, {notify}).toolchain;
}

std::optional<Toolchain> toolchain_with(const Path& nvcc, bool names_host, const Notify& notify) {
  std::optional<Toolchain> toolchain;
  try {
    const ProfileScope scope = active_scope();
    if (!profile_exists(scope)) return std::nullopt;
    ResolvedProfile resolved = load_or_repair(scope, {notify});
    if (real_path(resolved.toolchain.toolkit.nvcc) != real_path(nvcc)) return std::nullopt;
    toolchain = resolved.toolchain;
    const std::optional<Path> on_path = find_on_path(os::is_windows() ? "cl" : "gcc");
    if (names_host || os::variable("CUKIT_PROFILE") || !on_path || !toolchain->host.cross_processor.empty() ||
        names_compiler(*on_path, toolchain->host.path)) {
      return toolchain;
    }
    resolved.profile.host = *on_path;
    resolved.profile.host_script.reset();
    resolved.profile.allow_unsupported = false;
    return resolve_profile(scope.place, resolved.profile, [](std::string_view) {}).toolchain;
  } catch (const Error&) {
    return toolchain;
  }
}

void reconfigure(const Notify& notify) {
  const ProfileScope scope = general_scope();
  const std::unique_ptr<Lease> lock = lock_profiles();
  choose_afresh(scope, {notify});
}

}  // namespace cukit
