#include "install/store.hpp"

#include "base/files.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "install/components.hpp"
#include "install/moves.hpp"
#include "install/platform.hpp"
#include "install/release_order.hpp"
#include "os/folders.hpp"

namespace cukit {
namespace {

std::vector<Package> packages_beyond(const InstallPlan& base, std::vector<Package> packages) {
  std::erase_if(packages, [&](const Package& package) { return has_package(base.packages, package.name); });
  return packages;
}

bool can_join(const InstallPlan& base, const InstallPlan& plan) {
  if (base.id() != plan.id() || base.source != plan.source || base.platform != plan.platform) return false;
  const auto fits = [&](const Package& package) {
    const auto namesake = std::ranges::find(base.packages, package.name, &Package::name);
    // Only a toolkit grows; a compiler is set up once, for the packages that it has.
    return namesake == base.packages.end() ? plan.tool == Tool::Cuda : namesake->sha256 == package.sha256;
  };
  // Two sources have different names for one component.
  const auto agrees = [&](const std::string& component) {
    const Package* const present = has(base.components, component) ? base.package_of(component) : nullptr;
    const Package* const planned = present != nullptr ? plan.package_of(component) : nullptr;
    return planned == nullptr || planned->name == present->name;
  };
  return std::ranges::all_of(plan.packages, fits) &&
         ((!base.is_mixed() && !plan.is_mixed()) || std::ranges::all_of(plan.components, agrees));
}

std::optional<Installed> newest_meeting(const InstallRequest& request) {
  std::optional<Installed> newest;
  for (Installed& installed : list_installed()) {
    if (!plan_meets(installed.plan, request)) continue;
    if (!request.in_use.empty() && real_path(installed.folder) == real_path(request.in_use))
      return std::move(installed);
    newest = std::move(installed);
  }
  return newest;
}

}  // namespace

bool Installed::is_shared() const { return real_path(folder.parent_path()) != real_path(store_folder()); }

std::optional<Installed> installed_at(const Path& folder) {
  if (folder.filename().string().starts_with('.') || !is_file(folder / kReceiptName)) return std::nullopt;
  std::vector<InstallPlan> plans = read_plans(read_toml_file(folder / kReceiptName));
  if (plans.empty()) throw Error(formatted("{} is empty", folder / kReceiptName));
  return Installed{std::move(plans.front()), folder};
}

std::vector<Installed> list_installed(const Notify& on_unreadable) {
  std::vector<Installed> installs;
  Paths folders;
  for (const Path& store : store_folders()) append(folders, entries_of(store));
  for (const Path& folder : folders) {
    try {
      if (std::optional<Installed> installed = installed_at(folder))
        installs.push_back(*std::move(installed));
    } catch (const Error& error) {
      // One damaged install, or one from a newer cukit, must not take the others with it.
      if (on_unreadable) on_unreadable(error.what());
    }
  }
  std::ranges::sort(installs, [](const Installed& left, const Installed& right) {
    if (left.plan.tool != right.plan.tool) return left.plan.tool < right.plan.tool;
    if (left.plan.version != right.plan.version)
      return is_older(left.plan.tool, left.plan.version, right.plan.version);
    return std::pair(!left.is_shared(), left.folder) < std::pair(!right.is_shared(), right.folder);
  });
  return installs;
}

bool plan_meets(const InstallPlan& plan, const InstallRequest& request) {
  return plan.tool == request.spec.tool && plan.target == request.spec.target &&
         request.spec.covers(plan.version) && plan.platform == install_platform(request.platform).name &&
         plan.source == request.from.source.value_or(plan.source) &&
         plan.has_components(with_needed_components(request.components)) &&
         (!request.glibc || (plan.glibc() && *plan.glibc() <= *request.glibc)) &&
         (!request.suits || request.suits(plan.version));
}

std::optional<Installed> install_to_grow(const InstallRequest& request) {
  InstallRequest bare = request;
  bare.components.clear();
  return newest_meeting(bare);
}

std::optional<Installed> find_installed(const InstallRequest& request) {
  const std::optional<Installed> found = newest_meeting(request);
  // Another release that happens to have the components does not stand in for the one in use.
  const std::optional<Installed> used = request.in_use.empty() ? std::nullopt : install_to_grow(request);
  const bool is_used = used && real_path(used->folder) == real_path(request.in_use);
  return is_used && found && found->plan.id() != used->plan.id() ? std::nullopt : found;
}

std::optional<Installed> find_complete(const InstallPlan& plan) {
  const std::optional<Installed> installed = install_to_extend(plan);
  if (!installed || !packages_beyond(installed->plan, plan.packages).empty()) return std::nullopt;
  const bool to_repair =
      moved_from(installed->folder) && !installed->is_shared() && os::may_write_in(store_folder());
  return installed->plan.has_components(plan.components) && !to_repair ? installed : std::nullopt;
}

std::optional<Installed> install_to_extend(const InstallPlan& plan) {
  const auto rank = [&](const Installed& installed) {
    return std::pair(packages_beyond(installed.plan, plan.packages).size(), installed.is_shared());
  };
  std::optional<Installed> best;
  for (Installed& installed : list_installed()) {
    if (can_join(installed.plan, plan) && (!best || rank(installed) < rank(*best)))
      best = std::move(installed);
  }
  return best;
}

std::vector<Package> packages_to_fetch(const InstallPlan& plan) {
  const std::optional<Installed> base = install_to_extend(plan);
  return base ? packages_beyond(base->plan, plan.packages) : plan.packages;
}

Path store_folder_named(std::string_view name) {
  const std::string id = lower_case(name);
  for (const Path& folder : entries_of(store_folder())) {
    if (folder.filename() == id && is_file(folder / kReceiptName)) return folder;
  }
  const ToolSpec spec = parse_tool_spec(name);
  Strings covered;
  std::optional<Path> shared;
  for (const Installed& installed : list_installed()) {
    if (installed.plan.tool != spec.tool || installed.plan.target != spec.target ||
        !spec.covers(installed.plan.version))
      continue;
    if (installed.is_shared()) {
      shared = installed.folder;
    } else {
      covered.push_back(installed.id());
    }
  }
  if (covered.size() == 1) return store_folder() / covered.front();
  if (!covered.empty()) {
    throw Error(formatted("`{}` could mean {}", name, join(covered, " or ")), "name one of those",
                ExitCode::Usage);
  }
  if (is_folder(store_folder() / ".work" / id)) return store_folder() / id;
  if (shared) {
    throw Error(formatted("{} is in a shared store, which cukit does not change", *shared),
                "ask its owner, or take that store out of CUKIT_STORES");
  }
  throw Error(formatted("{} is not in the store", name), "`cukit list` shows what is");
}

}  // namespace cukit
