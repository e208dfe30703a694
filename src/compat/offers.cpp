#include "compat/offers.hpp"

#include "base/facts.hpp"
#include "base/text.hpp"
#include "compat/releases.hpp"

namespace cukit {

bool within_bounds(const Version& version, std::string_view bounds) {
  return std::ranges::all_of(split(bounds, " "), [&](std::string_view bound) {
    const std::string_view sign = bound.substr(0, bound.find_first_not_of("<=>"));
    const Version limit = Version::parse(bound.substr(sign.size())).value_or(Version());
    const std::weak_ordering order = version.first(limit.size()) <=> limit;
    if (std::is_eq(order)) return sign.empty() || sign.ends_with('=');
    return sign.starts_with(std::is_lt(order) ? '<' : '>');
  });
}

bool suits(const Version& cuda, const Devices& devices) {
  return (!devices.driver || driver_fit(cuda, *devices.driver) != DriverFit::TooOld) &&
         std::ranges::all_of(devices.gpus, [&](const Gpu& gpu) { return targets_gpu(cuda, gpu.arch); });
}

std::optional<Version> toolkit_on_offer(std::string_view bounds, const Devices& devices) {
  const toml::table facts = load_facts("sources");
  const std::optional<TomlReader> nvidia = TomlReader(facts).table("nvidia");
  std::vector<Version> fitting;
  for (const std::string& release : nvidia ? nvidia->texts("releases") : Strings()) {
    const std::optional<Version> cuda = Version::parse(release);
    if (cuda && within_bounds(*cuda, bounds)) fitting.push_back(cuda->first(2));
  }
  std::ranges::sort(fitting);
  if (!bounds.starts_with('>')) std::ranges::reverse(fitting);
  const auto usable = std::ranges::find_if(fitting, [&](const Version& cuda) {
    // Only NVIDIA's server has the releases before 12.0, so those are the last choice.
    return cuda >= Version{12} && suits(cuda, devices);
  });
  if (usable != fitting.end()) return *usable;
  return fitting.empty() ? std::nullopt : std::optional(fitting.front());
}

bool compiler_on_offer(std::string_view family, std::string_view version) {
  const toml::table facts = load_facts("sources");
  const std::optional<std::string> oldest = facts["conda-forge"]["oldest"][family].value<std::string>();
  return oldest && within_bounds(Version::parse(version).value_or(Version()), ">=" + *oldest);
}

}  // namespace cukit
