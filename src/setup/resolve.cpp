#include "setup/resolve.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "compat/judge.hpp"
#include "detect/detect.hpp"
#include "detect/toolkit_layout.hpp"
#include "install/moves.hpp"
#include "install/uses.hpp"
#include "install/wheels/linked_toolkit.hpp"
#include "profile/script_environment.hpp"
#include "setup/architecture_choice.hpp"
#include "setup/other_toolkits.hpp"

namespace cukit {
namespace {

Path program_in_profile(const Path& written) {
  if (written.has_parent_path()) return written;
  if (const std::optional<Path> found = find_on_path(written.string())) return *found;
  throw Error(formatted("there is no {} on PATH", written));
}

Error unusable_profile(const ProfilePlace& place, std::string_view problem, std::string_view fix = {}) {
  const bool by_name = place.file.stem() == place.name;
  const std::string command = !by_name                  ? "cukit setup"
                              : place.name == "default" ? "cukit config"
                                                        : "cukit config --name " + place.name;
  return Error(formatted("profile `{}` cannot be used: {}", place.name, problem),
               formatted("{}{}correct {}, or run `{}` to choose again", fix, fix.empty() ? "" : "; or ",
                         place.file, command),
               ExitCode::NoToolchain);
}

// The versions that these paths last had are kept in the cache, so that the profile need not change.
Path last_seen_file(const ProfilePlace& place, const Profile& profile) {
  return cache_folder() / "profiles" /
         KeyBuilder().add(place.file.string()).add(profile.cuda.string()).add(profile.host.string()).key();
}

void report_changed_tools(const ProfilePlace& place, const Profile& profile, const Toolchain& toolchain,
                          const Notify& notify) {
  const std::string now = formatted("nvcc {} with {}", toolchain.toolkit.version, title_of(toolchain.host));
  const Path record = last_seen_file(place, profile);
  const std::optional<std::string> before = try_read_file(record);
  if (before == now) return;
  try_write_file_atomically(record, now);
  if (before)
    notify(formatted("the tools of profile `{}` have changed from {} to {}", place.name, *before, now));
}

void record_uses(const ProfilePlace& place, const Toolchain& toolchain) {
  // The profile of a project or an environment goes by that one's path.
  const bool has_user = Path(place.name).is_absolute() && place.name != place.file.string();
  record_use(place.file, has_user ? place.name : "");
  for (const Path& tool : {toolchain.toolkit.root, toolchain.host.path, toolchain.clang.value_or("")}) {
    for (const Path& install : installs_behind(tool)) record_use(install);
  }
}

Strings proven_flags(const ProfilePlace& place, const Profile& profile, const Toolchain& toolchain,
                     const Notify& notify) {
  const Verdict verdict = judge_pair(toolchain.toolkit, toolchain.host, {}, notify);
  // The probe ran without the user's own flags, which may be the very repair; then nvcc has the last word.
  if (verdict.outcome == Outcome::Fails && profile.flags.empty()) {
    throw unusable_profile(place, verdict.reason, verdict.fix);
  }
  const bool consented = profile.allow_unsupported || forces_compiler(profile.flags);
  if (verdict.usable() && verdict.needs_consent() && !consented) {
    throw unusable_profile(place,
                           formatted("NVIDIA does not support {}, and nvcc takes it only when forced",
                                     pair_title(toolchain.toolkit, toolchain.host)),
                           "to force it, add the line `allow_unsupported = true`");
  }
  Strings flags = verdict.usable() ? verdict.flags : Strings();
  append(flags, profile.flags);
  return flags;
}

}  // namespace

HostCompiler host_of(const Profile& profile) {
  HostCompiler host = host_at(program_in_profile(profile.host));
  if (profile.host_script) host.script = profile.host_script;
  return host;
}

ResolvedProfile resolve_profile(const ProfilePlace& place, const Profile& profile, const Notify& notify) {
  Toolchain toolchain{.profile_name = place.name, .engine = profile.engine, .split = profile.split};
  for (const Path& tool : {profile.cuda, profile.host}) repair_if_moved(tool, notify);
  if (profile.clang) repair_if_moved(*profile.clang, notify);
  try {
    toolchain.toolkit = completed_toolkit(toolkit_at(profile.cuda));
    toolchain.host = host_of(profile);
    if (profile.clang) toolchain.clang = host_at(program_in_profile(*profile.clang)).path;
    toolchain.environment = script_environment(toolchain.host);
  } catch (const Error& error) {
    throw unusable_profile(place, error.what());
  }
  if (!toolchain.host.cross_processor.empty() && !find_header(toolchain.toolkit, "cuda_runtime.h")) {
    throw unusable_profile(place, "the target's CUDA libraries are gone",
                           "run `cukit setup` to install them");
  }
  toolchain.environment.merge(header_guard_variables(toolchain.toolkit));
  add_unlisted_headers(toolchain.environment, toolchain.toolkit);
  toolchain.architectures = expanded_architectures(profile.architectures, toolchain);
  report_changed_tools(place, profile, toolchain, notify);
  toolchain.flags = proven_flags(place, profile, toolchain, notify);
  record_uses(place, toolchain);
  return {place.file, profile, std::move(toolchain)};
}

}  // namespace cukit
