#include "install/source.hpp"

#include "base/text.hpp"
#include "install/conda/aid_source.hpp"
#include "install/conda/source.hpp"
#include "install/microsoft/source.hpp"
#include "install/mirrors.hpp"
#include "install/redist/source.hpp"
#include "install/release_order.hpp"
#include "install/wheels/aid_source.hpp"
#include "install/wheels/source.hpp"

namespace cukit {

std::vector<Version> sorted_versions(Source& source, const ToolSpec& spec) {
  std::vector<Version> versions = source.versions(spec);
  std::ranges::sort(versions, std::bind_front(is_older, spec.tool));
  versions.erase(std::ranges::unique(versions).begin(), versions.end());
  return versions;
}

std::vector<Package> packages_needed(Source& source, const Wanted& wanted, const InstallPlatform& platform) {
  std::vector<Package> packages = source.packages_for(wanted);
  const Strings skipped = platform.is_cross ? source_facts("cross").texts("skipped") : Strings();
  std::erase_if(packages, [&](const Package& package) { return has(skipped, package.name); });
  return packages;
}

void check_plan(const InstallPlan& plan, const Strings& components) {
  std::ranges::for_each(plan.packages, check_package);
  for (const std::string& component : components) {
    if (!plan.has_components({component}))
      throw Unavailable(formatted("CUDA {} has no {}", plan.version, component));
  }
}

bool source_serves(SourceKind kind, Tool tool, const InstallPlatform& platform) {
  if (kind == SourceKind::Microsoft || tool == Tool::Msvc)
    return kind == SourceKind::Microsoft && tool == Tool::Msvc && platform.is_windows();
  if (is_build_aid(tool)) {
    return platform.is_windows() &&
           (kind == SourceKind::CondaForge || (kind == SourceKind::Pypi && tool != Tool::Libpython));
  }
  if (tool == Tool::Cuda && !platform.cuda_sources.empty())
    return has(platform.cuda_sources, source_name(kind));
  return kind == SourceKind::CondaForge ? !platform.conda_subdir.empty() : tool == Tool::Cuda;
}

std::unique_ptr<Source> open_source(SourceKind kind, const std::optional<std::string>& mirror,
                                    const InstallPlatform& platform, Tool tool) {
  const Mirrors mirrors = source_mirrors(kind, mirror);
  if (is_build_aid(tool))
    return kind == SourceKind::Pypi ? wheel_aid_source(mirrors, platform)
                                    : conda_aid_source(mirrors, platform);
  switch (kind) {
    case SourceKind::CondaForge:
      return conda_source(mirrors, platform);
    case SourceKind::Pypi:
      return wheel_source(mirrors, platform);
    case SourceKind::Microsoft:
      return microsoft_source(mirrors);
    case SourceKind::Nvidia:
      break;
  }
  return redist_source(mirrors, platform);
}

}  // namespace cukit
