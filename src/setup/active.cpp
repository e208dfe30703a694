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
#include "setup/target.hpp"

namespace cukit {
namespace {

ToolRequest request_with_architectures(const ProfileTarget& target) {
  ToolRequest request = target.request;
  request.architectures = effective_profile(target, earlier_profile(target)).architectures;
  return request;
}

ResolvedProfile adopt_choice(const ProfileTarget& target, const Choice& choice, const Notify& notify) {
  Profile profile = profile_with_pair(earlier_profile(target), *choice.chosen);
  profile.automatic = true;
  ResolvedProfile resolved = adopt_profile(target, profile, notify);
  notify(formatted("profile `{}` now uses {}", target.place.name,
                   pair_title(choice.chosen->toolkit, choice.chosen->host)));
  for (const std::string& warning : choice.warnings) notify(warning);
  return resolved;
}

// The caller holds the lock on the profiles.
ResolvedProfile choose_afresh(const ProfileTarget& target, const Notify& notify) {
  const Choice choice = choose_tools(request_with_architectures(target), notify);
  if (choice.chosen) return adopt_choice(target, choice, notify);
  const Error error = no_pair_error(choice);
  if (!target.project) throw Error(error);
  throw Error(formatted("{}: {}", target.project->file, error.what()),
              choice.to_install.empty() ? error.hint() : "run `cukit setup` here to install what it asks for",
              error.code());
}

ResolvedProfile load_or_repair(const ProfileTarget& target, const Notify& notify) {
  const Profile profile = read_profile(target.place.file);
  try {
    return resolve_target(target, profile, notify);
  } catch (const Error& error) {
    require_valid_settings();
    if (!profile.automatic || target.is_users_file) throw;
    // One command's variables must not change the compiler of every later one.
    for (const char* name : {"GCC_EXEC_PREFIX", "COMPILER_PATH", "CPATH", "CPLUS_INCLUDE_PATH"}) {
      if (os::variable(name) && is_file(profile.host) && fs::exists(profile.cuda))
        throw Error(error.what(), formatted("try without {}; or {}", name, error.hint()),
                    ExitCode::NoToolchain);
    }
    const std::unique_ptr<Lease> lock = lock_profiles();
    // Another compile may have repaired it while this one waited.
    const Profile latest = read_profile(target.place.file);
    if (profile_text(latest) != profile_text(profile)) return resolve_target(target, latest, notify);
    notify(formatted("{}; choosing again", error.what()));
    return choose_afresh(target, notify);
  }
}

// A name that the user gave must exist, so that a typing error does not become a new profile.
bool must_exist(const ProfileTarget& target) {
  const bool for_project = target.project && target.place.name == target.project->file.string();
  return target.place.name != "default" && !for_project;
}

bool profile_exists(const ProfileTarget& target) {
  if (fs::exists(target.place.file)) return true;
  if (target.is_users_file) {
    throw Error(formatted("CUKIT_PROFILE names the file {}, which is not there", target.place.file),
                "correct or unset CUKIT_PROFILE", ExitCode::NoToolchain);
  }
  if (must_exist(target)) throw no_such_profile(target.place.name, ExitCode::NoToolchain);
  return false;
}

ResolvedProfile open_profile(const ProfileTarget& target, const Notify& notify) {
  if (!profile_exists(target)) {
    const std::unique_ptr<Lease> lock = lock_profiles();
    if (!profile_exists(target)) return choose_afresh(target, notify);
  }
  return load_or_repair(target, notify);
}

// The command may have nothing to do with PyTorch, so a toolkit that does not suit it is only a warning.
ResolvedProfile profile_despite_torch(const ProfileTarget& general, const Torch& torch, const Choice& choice,
                                      const Notify& notify) {
  const std::string problem = formatted("no toolkit here suits PyTorch {} of {}: {}", torch.version,
                                        torch.environment.value_or(""), choice.problem);
  const std::string cure =
      formatted("run `cukit setup --python {}`", shell_quoted(torch.environment.value_or("").string()));
  try {
    ResolvedProfile resolved = open_profile(general, notify);
    notify(formatted("warning: {}; using {}. To build extensions, {}", problem,
                     title_of(resolved.toolchain.toolkit), cure));
    return resolved;
  } catch (const Error&) {
    if (is_file(general.place.file)) throw;
    throw Error(problem, cure, ExitCode::NoToolchain);
  }
}

ResolvedProfile profile_for_torch(const ProfileTarget& general, const Torch& torch, const Notify& notify) {
  if (const std::optional<Disagreement> disagreement = project_disagreement(general, torch)) {
    notify("warning: " + disagreement->sentence);
    if (disagreement->stops_builds) return open_profile(general, notify);
  }
  const ProfileTarget target = target_for_torch(general, torch);
  const bool exists = is_file(target.place.file);
  const Profile earlier = profile_to_follow(target);
  if (satisfies(earlier, target.request) || (exists && !is_sealed(read_file(target.place.file))))
    return open_profile(exists ? target : general, notify);
  const Choice choice = choose_keeping(request_with_architectures(target), earlier, notify);
  return choice.chosen ? adopt_choice(target, choice, notify)
                       : profile_despite_torch(general, torch, choice, notify);
}

}  // namespace

ResolvedProfile active_profile(const Notify& notify) { return open_profile(active_target(), notify); }

ResolvedProfile profile_for_command(const Strings& command, const Notify& notify) {
  const std::optional<Torch> torch = os::variable("CUKIT_PROFILE") ? std::nullopt : torch_for(command);
  const ProfileTarget general = general_target();
  return torch && !is_cross(general) ? profile_for_torch(general, *torch, notify)
                                     : open_profile(general, notify);
}

Path one_off_profile(ToolRequest request, const Notify& notify) {
  const ProfileTarget target = active_target();
  Profile profile =
      effective_profile(target, profile_exists(target) ? read_profile(target.place.file) : Profile());
  request.architectures = profile.architectures;
  if (request.cuda.empty()) request.cuda = target.request.cuda;
  if (request.host.empty()) request.host = target.request.host;
  request.target = target.request.target;
  const Choice choice = choose_keeping(request, profile, notify);
  if (!choice.chosen) throw no_pair_error(choice);
  for (const std::string& warning : choice.warnings) notify(warning);
  profile = profile_with_pair(profile, *choice.chosen);
  profile.automatic = false;
  const std::string text = profile_text(profile);
  Path file = shims_folder() / formatted("profile-{}.toml", hash_of(text).substr(0, 10));
  if (!is_file(file)) write_file_atomically(file, text);
  return file;
}

Toolchain active_toolchain(const Notify& notify) { return active_profile(notify).toolchain; }

std::optional<Toolchain> existing_toolchain(const Notify& notify) {
  const ProfileTarget target = active_target();
  if (!profile_exists(target)) return std::nullopt;
  return load_or_repair(target, notify).toolchain;
}

std::optional<Toolchain> toolchain_with(const Path& nvcc, bool names_host, const Notify& notify) {
  std::optional<Toolchain> toolchain;
  try {
    const ProfileTarget target = active_target();
    if (!profile_exists(target)) return std::nullopt;
    ResolvedProfile resolved = load_or_repair(target, notify);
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
    return resolve_profile(target.place, resolved.profile, [](std::string_view) {}).toolchain;
  } catch (const Error&) {
    return toolchain;
  }
}

void reconfigure(const Notify& notify) {
  const ProfileTarget target = general_target();
  const std::unique_ptr<Lease> lock = lock_profiles();
  choose_afresh(target, notify);
}

}  // namespace cukit
