#include "install/store.hpp"

#include "base/files.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "install/components.hpp"
#include "install/platform.hpp"
#include "install/transfer/bytes.hpp"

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

StoreWork::StoreWork(const std::string& id, const Notify& notify) : folder_(store_folder() / ".work" / id) {
  const Path lock_file = Path(folder_) += ".lock";
  lock_ = os::FileLock::try_acquire(lock_file);
  if (!lock_) {
    notify(formatted("waiting for another cukit that is working on {}", id));
    lock_ = os::FileLock::acquire(lock_file);
  }
  restore_replaced();
  fs::remove_all(scratch());
  fs::create_directories(downloads());
  // Unverified files land here.
  if (const std::error_code problem = os::make_private_folder(scratch())) {
    throw fs::filesystem_error("mkdir", scratch(), problem);
  }
}

StoreWork::~StoreWork() {
  std::error_code ignored;
  fs::remove_all(finished_ ? folder_ : scratch(), ignored);
}

void StoreWork::restore_replaced() const {
  for (const Path& replaced : entries_of(folder_ / "replaced")) {
    const Path place = store_folder() / replaced.filename();
    if (!fs::exists(place)) fs::rename(replaced, place);
  }
  fs::remove_all(folder_ / "replaced");
}

void StoreWork::commit(const Path& tree, const Path& place) {
  const Path replaced = folder_ / "replaced" / place.filename();
  if (fs::exists(place)) {
    fs::create_directories(replaced.parent_path());
    fs::rename(place, replaced);
  }
  std::error_code problem;
  fs::rename(tree, place, problem);
  if (problem) {
    restore_replaced();
    throw fs::filesystem_error("rename", place, problem);
  }
  // A half-deleted copy must never pass for one to restore.
  fs::rename(replaced, scratch() / "replaced", problem);
  finished_ = true;
}

void StoreWork::remove(const Path& place) {
  if (is_file(place / kReceiptName)) fs::rename(place, scratch() / "removed");
  finished_ = true;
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

void remove_from_store(const Path& folder, const Notify& notify) {
  // gcc-13.4.0-1a2b3c4d shares the lock of gcc-13.4.0.
  const std::string name = folder.filename().string();
  try {
    StoreWork(name.substr(0, name.find('-', name.find('-') + 1)), notify).remove(folder);
  } catch (const fs::filesystem_error& problem) {
    throw_write_error(folder, problem.code());
  }
}

}  // namespace cukit
