#include "doctor/remedy.hpp"

#include "base/text.hpp"
#include "compat/offers.hpp"
#include "compat/releases.hpp"
#include "detect/names.hpp"

namespace cukit {
namespace {

// Nothing when no release is within the bounds.
std::optional<Cure> cure_of(const Captures& needs) {
  Cure cure;
  if (needs.contains("component")) cure.components = {needs.at("component")};
  for (const std::string family : {"gcc", "clang"}) {
    if (needs.contains(family)) cure.host = family + "@" + needs.at(family);
  }
  if (!needs.contains("cuda")) return cure;
  std::vector<Release> fitting = known_releases();
  std::erase_if(fitting, [&](const Release& one) { return !within_bounds(one.cuda, needs.at("cuda")); });
  if (fitting.empty()) return std::nullopt;
  if (fitting.front().cuda != known_releases().front().cuda) cure.oldest_cuda = fitting.front().cuda;
  if (fitting.back().cuda != known_releases().back().cuda) cure.newest_cuda = fitting.back().cuda;
  return cure;
}

// The newest release comes first when there is a limit to it, and otherwise the oldest, since that changes
// least.
std::string bounds_of(const Cure& cure) {
  return (cure.newest_cuda ? formatted("<={} ", *cure.newest_cuda) : "") +
         formatted(">={}", cure.oldest_cuda.value_or(Version{0}));
}

// The value of --cuda: a toolkit that is here comes before one to download.
std::optional<std::string> toolkit_for(const Cure& cure, const Situation& situation) {
  const Inventory machine = situation.machine.value_or(Inventory());
  for (const Toolkit& toolkit : machine.toolkits.found) {
    // cukit cannot add a component to any toolkit but its own, which it finds by the release.
    if (!within_bounds(toolkit.version, bounds_of(cure)) || !suits(toolkit.version, machine.devices))
      continue;
    return cure.components.empty() ? shell_quoted(toolkit.root.string()) : toolkit.version.first(2).string();
  }
  const std::optional<Version> offered = toolkit_on_offer(bounds_of(cure), machine.devices);
  return offered && !situation.on_jetson ? std::optional(offered->string()) : std::nullopt;
}

// The value of --host, likewise.
std::optional<std::string> host_for(const std::string& spec, const Situation& situation) {
  const std::string family = spec.substr(0, spec.find('@'));
  const std::string newest = spec.substr(family.size() + 1);
  const Inventory machine = situation.machine.value_or(Inventory());
  for (const HostCompiler& host : machine.hosts.found) {
    if (name_of(host.family) == family && within_bounds(host.version, "<=" + newest))
      return shell_quoted(host.path.string());
  }
  return !situation.on_windows && compiler_on_offer(family, newest) ? std::optional(spec) : std::nullopt;
}

std::string setup_sentence(const std::string& options, const Situation& situation) {
  return formatted("run `cukit setup{}`, then {}", options,
                   situation.profile_toolkit
                       ? "build again from a clean build folder"
                       : "build from a clean build folder under `cukit exec -- COMMAND`");
}

bool release_suits(const Cure& cure, const Situation& situation) {
  if (situation.profile_toolkit) return within_bounds(situation.profile_toolkit->version, bounds_of(cure));
  // A log whose release is within the bounds may have run another nvcc, unless it only lacks a component.
  if (situation.cuda && !cure.components.empty()) return within_bounds(*situation.cuda, bounds_of(cure));
  return !cure.oldest_cuda && !cure.newest_cuda;
}

Remedy remedy_with(Cure cure, const Situation& situation) {
  const std::optional<Toolkit>& profile = situation.profile_toolkit;
  if (profile)
    std::erase_if(cure.components, [&](const std::string& one) { return has(profile->components, one); });
  const bool keeps_release = release_suits(cure, situation);
  if (keeps_release && cure.components.empty() && !cure.host) {
    if (!profile || (situation.cuda && within_bounds(*situation.cuda, bounds_of(cure)))) return {};
    return {formatted(
        "The profile's toolkit ({}) suits, so clear the build's cached settings, which name another",
        profile->root)};
  }
  // A toolkit that stays is named too, so that setup does not trade it for another.
  std::string options;
  if (!keeps_release) {
    const std::optional<std::string> toolkit = toolkit_for(cure, situation);
    if (!toolkit && situation.on_jetson)
      return {"On a Jetson the toolkit comes with JetPack, so another one means another JetPack"};
    if (!toolkit) return {"cukit's sources have no such toolkit; NVIDIA's archive keeps the old ones"};
    options = " --cuda " + *toolkit;
  } else if (!cure.components.empty()) {
    if (situation.on_jetson) return {"On a Jetson it comes from JetPack: `sudo apt install nvidia-jetpack`"};
    if (situation.cuda && !toolkit_on_offer(situation.cuda->string())) return {};
    if (situation.cuda) options = " --cuda " + situation.cuda->string();
  } else if (situation.toolkit) {
    options = " --cuda " + shell_quoted(situation.toolkit->root.string());
  }
  if (cure.host) {
    const std::optional<std::string> host = host_for(*cure.host, situation);
    if (!host) return {};
    options += " --host " + *host;
  }
  if (!cure.components.empty()) options += " --with " + join(cure.components, ",");
  return {setup_sentence(options, situation), cure};
}

}  // namespace

Remedy remedy_for(const Captures& needs, const Situation& situation) {
  if (needs.size() > needs.count("profile")) {
    const std::optional<Cure> cure = cure_of(needs);
    return cure ? remedy_with(*cure, situation) : Remedy();
  }
  // A build that already ran under a profile would get the same one again.
  return {needs.empty() || situation.profile_toolkit ? "" : setup_sentence("", situation)};
}

}  // namespace cukit
