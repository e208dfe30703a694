#include "upkeep/holders.hpp"

#include <fstream>
#include <set>

#include "base/elf_file.hpp"
#include "base/files.hpp"
#include "base/home.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "detect/toolkit_layout.hpp"
#include "exec/journal.hpp"
#include "install/install.hpp"
#include "install/uses.hpp"
#include "os/files.hpp"
#include "profile/profile_folder.hpp"
#include "setup/python/attachment.hpp"

namespace cukit {
namespace {

class HolderSearch {
 public:
  Holders run() {
    for (const std::string& name : profile_names())
      hold_tools_of(profile_file(name), formatted("the profile `{}` uses it", name));
    for (const Path& profiles : std::set{settings_folder() / "profiles", writable_profiles_folder()}) {
      for (const char* kind : {"environments", "projects"}) {
        for (const Path& file : entries_of(profiles / kind)) add_profile_with_users(file);
      }
    }
    for (const Use& use : uses_) {
      if (is_users_own_profile(use.path)) hold_tools_of(use.path, formatted("{} uses it", use.path));
    }
    for (const Path& entry : entries_of(shims_folder())) add_shim(entry);
    for (const Installed& installed : installs_) {
      if (is_build_aid(installed.plan.tool)) add_build_aid(installed);
    }
    for (const Path& journal : entries_of(journals_folder())) {
      for (const Path& product : products_of_journal(journal)) add_product(product);
    }
    return std::move(holders_);
  }

 private:
  void hold(const Path& path, const std::string& reason) {
    for (const Path& install : installs_behind(path)) holders_.reasons.try_emplace(install, reason);
  }

  void hold_tools_of(const Path& file, const std::string& reason) {
    try {
      const Profile profile = read_profile(file);
      for (const Path& tool : {profile.cuda, profile.host, profile.clang.value_or("")}) hold(tool, reason);
      if (starts_with_any(profile.host.filename().string(), {"clang", "icp"})) hold_library_donors();
    } catch (const Error&) {
      // Its owner may yet mend it.
      const std::string text = try_read_file(file).value_or("");
      for (const Installed& installed : installs_) {
        if (contains(text, installed.id())) hold(installed.folder, reason);
      }
    }
  }

  void hold_library_donors() {
    for (const Installed& installed : installs_) {
      if (installed.plan.tool == Tool::Gcc)
        hold(installed.folder, "another compiler may borrow its libstdc++");
    }
  }

  // A project that asks for other tools gets another profile, and leaves the earlier one behind.
  bool is_superseded(const Use& use, const Path& user) const {
    return use.path.parent_path().filename() == "projects" && use.age > kRecentUse &&
           std::ranges::any_of(uses_, [&](const Use& other) {
             return other.path != use.path && other.age < use.age && has(other.users, user);
           });
  }

  void add_profile_with_users(const Path& file) {
    if (file.extension() != ".toml") return;
    const Use use = last_use(file).value_or(Use());
    for (const Path& user : use.users) {
      if (os::stamp_of(user) && !is_superseded(use, user))
        return hold_tools_of(file, formatted("{} uses it", user));
    }
    // Nothing is known of a profile without a record, and an edited one is a person's work.
    if (use.users.empty() || !is_sealed(try_read_file(file).value_or("")))
      return hold_tools_of(file, formatted("{} uses it", file));
    holders_.abandoned_profiles.push_back(file);
  }

  static bool is_users_own_profile(const Path& file) {
    const Paths ours = {shims_folder(), settings_folder() / "profiles", writable_profiles_folder()};
    return is_file(file) && file.filename() != kAttachmentName &&
           std::ranges::none_of(ours, [&](const Path& folder) {
             return is_within(file.generic_string(), real_path(folder).generic_string());
           });
  }

  // An attached Python names the folder, and a build records its use of the other path.
  std::optional<std::string> use_of(const Path& folder, const Path& recorded) const {
    for (const Use& use : uses_) {
      if (use.path.filename() == kAttachmentName &&
          contains(try_read_file(use.path).value_or(""), folder.filename().string()))
        return formatted("{} is attached to it", use.path.parent_path());
    }
    if (!is_recently_used(recorded)) return std::nullopt;
    return formatted("a build has used it in the last {} days", kRecentUse.count());
  }

  void add_shim(const Path& entry) {
    const Path profile = entry.extension() == ".toml" ? entry : entry / kShimProfile;
    if (const auto reason = is_file(profile) ? use_of(entry, profile) : std::nullopt)
      hold_tools_of(profile, *reason);
  }

  void add_build_aid(const Installed& installed) {
    if (const auto reason = use_of(installed.folder, installed.folder)) hold(installed.folder, *reason);
  }

  void add_product(const Path& product) {
    std::ifstream file(product, std::ios::binary);
    for (const std::string& folder : read_dynamic_links(file).run_paths)
      hold(folder, formatted("{} loads its libraries", product));
  }

  std::vector<Installed> installs_ = list_installed();
  std::vector<Use> uses_ = all_uses();
  Holders holders_;
};

}  // namespace

Holders find_holders() { return HolderSearch().run(); }

bool is_recently_used(const Path& file) {
  const std::optional<Use> use = last_use(file);
  return (use ? use->age : age_of(file).value_or(kRecentUse)) < kRecentUse;
}

}  // namespace cukit
