#include "setup/project/release_choice.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "compat/releases.hpp"
#include "detect/architectures.hpp"
#include "detect/detect.hpp"
#include "detect/toolkit_layout.hpp"
#include "install/components.hpp"
#include "os/system.hpp"
#include "setup/other_toolkits.hpp"
#include "setup/project/project_files.hpp"
#include "setup/scope.hpp"

namespace cukit {
namespace {

std::string reason_for(const ReleaseWish& wish, const Version& cuda) {
  if (!wish.range.newest.cuda.empty()) return wish.range.newest.why;
  if (!wish.hint.cuda.empty() && cuda.part(0) == std::max(wish.hint.cuda.part(0), 12)) return wish.hint.why;
  return wish.range.oldest.why;
}

// An empty version stands for any. Releases before 12 need older compilers and come from one server only,
// so a mere hint gets the nearest later series.
std::vector<Version> preferences_of(const ReleaseSign& hint) {
  if (hint.cuda.empty()) return {Version()};
  if (hint.cuda.part(0) < 12) return {Version{12}, Version()};
  return {hint.cuda, hint.cuda.first(1), Version()};
}

// The release that a build here would get if nothing were chosen.
std::optional<Version> usual_release(const Profile& profile) {
  try {
    if (!profile.cuda.empty()) return toolkit_at(profile.cuda).version;
  } catch (const Error&) {
    return usual_release({});  // a profile whose toolkit is gone is chosen again
  }
  const std::vector<Toolkit> toolkits = find_toolkits().found;
  return toolkits.empty() ? std::nullopt : std::optional(toolkits.front().version);
}

}  // namespace

bool release_suits(const Version& cuda, const ReleaseWish& wish, const Devices& devices) {
  const std::vector<int> known = architectures_of(cuda);
  const auto compiles_for = [&](const std::string& name) {
    return known.empty() || is_architecture_keyword(name) || has(known, parse_architecture(name).value_or(0));
  };
  return wish.range.holds(cuda) && std::ranges::all_of(wish.architectures, compiles_for) &&
         (!devices.driver || cuda.first(2) <= devices.driver->cuda_version) &&
         std::ranges::all_of(devices.gpus, [&](const Gpu& gpu) { return targets_gpu(cuda, gpu.arch); });
}

std::optional<ReleaseSign> release_for(const ReleaseWish& wish, bool may_download) {
  const Devices devices = detect_devices();
  const auto suits = [&](const Version& cuda) { return release_suits(cuda, wish, devices); };
  const auto sign_of = [&](const Version& cuda) {
    return ReleaseSign{cuda.first(2), reason_for(wish, cuda)};
  };
  std::vector<Toolkit> toolkits = find_toolkits().found;
  std::ranges::sort(toolkits, std::greater(), &Toolkit::version);
  for (const Version& preferred : preferences_of(wish.hint)) {
    for (const Toolkit& toolkit : toolkits) {
      if (toolkit.version.matches(preferred) && suits(toolkit.version) &&
          missing_components(toolkit, wish.components).empty())
        return sign_of(toolkit.version);
    }
  }
  if (!may_download) return std::nullopt;
  for (const Version& preferred : preferences_of(wish.hint)) {
    try {
      const InstallRequest request{
          .spec = {Tool::Cuda, preferred}, .components = wish.components, .suits = suits};
      return sign_of(plan_install(request, [](std::string_view) {}).version);
    } catch (const Error& error) {
      if (error.code() == ExitCode::Usage) throw;
    }
  }
  return std::nullopt;
}

FolderChoice choice_for_needs(FolderChoice kept, const ProjectNeeds& needs, bool may_download) {
  const bool has_limits = !needs.range.oldest.cuda.empty() || !needs.range.newest.cuda.empty();
  if (kept.cuda || (!has_limits && needs.hint.cuda.empty()) || os::variable("CUKIT_PROFILE")) return kept;
  const ProfileScope scope = general_scope(kept);
  if (!scope.stated.cuda.empty() || is_cross(scope)) return kept;
  const Profile profile = profile_to_follow(scope);
  const std::optional<Version> usual = usual_release(profile);
  if (usual) {
    if (needs.range.holds(*usual)) return kept;
    const ProjectFiles files = list_project(kept.folder);
    if (!files.objects.empty() || !files.build_folders.empty()) return kept;
  }
  const ReleaseWish wish{needs.range, needs.hint, effective_profile(scope, profile).architectures,
                         components_for_needs(needs, nullptr)};
  // From nothing, a lower limit alone is met by the usual install.
  if (!usual && needs.range.newest.cuda.empty() && needs.hint.cuda.empty()) return kept;
  if (const std::optional<ReleaseSign> release = release_for(wish, may_download);
      release && !release->why.empty()) {
    kept.cuda = release->cuda;
    kept.why = release->why;
  }
  return kept;
}

Strings components_for_needs(const ProjectNeeds& needs, const Toolkit* toolkit) {
  Strings components = needs.linked;
  for (const std::string& name : needs.included) {
    const Component component = component_named(name);
    const bool lacks_header =
        toolkit != nullptr &&
        !awaits_library(*toolkit, component.libraries.empty() ? "" : component.libraries.front()) &&
        !missing_components(*toolkit, {name}).empty();
    if (lacks_header && is_part_of_toolkit(component) && !has(components, name)) components.push_back(name);
  }
  return components;
}

}  // namespace cukit
