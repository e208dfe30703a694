#include "install/store.hpp"

#include "base/files.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "install/components.hpp"
#include "install/platform.hpp"

namespace cukit {
namespace {

std::optional<Installed> installed_at(const Path& folder) {
  if (folder.filename().string().starts_with('.') || !is_file(folder / kReceiptName)) return std::nullopt;
  std::vector<InstallPlan> plans = read_plans(read_toml_file(folder / kReceiptName));
  if (plans.empty()) throw Error(formatted("{} is empty", folder / kReceiptName));
  return Installed{std::move(plans.front()), folder};
}

}  // namespace

std::vector<Installed> list_installed(const Notify& on_unreadable) {
  std::vector<Installed> installs;
  for (const Path& folder : entries_of(store_folder())) {
    try {
      if (std::optional<Installed> installed = installed_at(folder))
        installs.push_back(*std::move(installed));
    } catch (const Error& error) {
      // One damaged install, or one from a newer cukit, must not take the others with it.
      if (on_unreadable) on_unreadable(error.what());
    }
  }
  std::ranges::sort(installs, [](const Installed& left, const Installed& right) {
    return std::tie(left.plan.tool, left.plan.version, left.folder) <
           std::tie(right.plan.tool, right.plan.version, right.folder);
  });
  return installs;
}

bool plan_meets(const InstallPlan& plan, const InstallRequest& request) {
  return plan.tool == request.spec.tool && plan.version.matches(request.spec.version) &&
         plan.platform == install_platform(request.platform).name &&
         plan.source == request.from.source.value_or(plan.source) &&
         plan.has_components(with_needed_components(request.components)) &&
         (!request.suits || request.suits(plan.version));
}

std::optional<Installed> find_installed(const InstallRequest& request) {
  std::optional<Installed> newest;
  for (Installed& installed : list_installed()) {
    if (plan_meets(installed.plan, request)) newest = std::move(installed);
  }
  return newest;
}

std::optional<Installed> install_to_extend(const InstallPlan& plan) {
  for (Installed& installed : list_installed()) {
    const std::vector<Package>& present = installed.plan.packages;
    const auto fits = [&](const Package& package) {
      const auto namesake = std::ranges::find(present, package.name, &Package::name);
      // Only a toolkit grows; a compiler is set up once, for the packages that it has.
      return namesake == present.end() ? plan.tool == Tool::Cuda : namesake->sha256 == package.sha256;
    };
    if (installed.plan.id() == plan.id() && installed.plan.source == plan.source &&
        installed.plan.platform == plan.platform && std::ranges::all_of(plan.packages, fits)) {
      return std::move(installed);
    }
  }
  return std::nullopt;
}

std::vector<Package> packages_to_fetch(const InstallPlan& plan) {
  std::vector<Package> packages = plan.packages;
  if (const std::optional<Installed> base = install_to_extend(plan)) {
    std::erase_if(packages, [&](const Package& package) {
      return std::ranges::find(base->plan.packages, package.name, &Package::name) !=
             base->plan.packages.end();
    });
  }
  return packages;
}

Path store_folder_named(std::string_view name) {
  const std::string id = lower_case(name);
  for (const Path& folder : entries_of(store_folder())) {
    if (folder.filename() == id && is_file(folder / kReceiptName)) return folder;
  }
  const ToolSpec spec = parse_tool_spec(name);
  Strings covered;
  for (const Installed& installed : list_installed()) {
    if (installed.plan.tool == spec.tool && installed.plan.version.matches(spec.version))
      covered.push_back(installed.id());
  }
  if (covered.size() == 1) return store_folder() / covered.front();
  if (!covered.empty()) {
    throw Error(formatted("`{}` could mean {}", name, join(covered, " or ")), "name one of those",
                ExitCode::Usage);
  }
  if (is_folder(store_folder() / ".work" / id)) return store_folder() / id;
  throw Error(formatted("{} is not in the store", name), "`cukit list` shows what is");
}

}  // namespace cukit
