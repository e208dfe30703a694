#include "upkeep/prune.hpp"

#include "base/byte_streams.hpp"
#include "base/files.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "detect/toolkit_layout.hpp"
#include "exec/compiler_wrappers.hpp"
#include "exec/fixed_paths.hpp"
#include "exec/journal.hpp"
#include "install/install.hpp"
#include "install/store_transaction.hpp"
#include "install/uses.hpp"
#include "install/wheels/linked_toolkit.hpp"
#include "profile/profile_folder.hpp"
#include "upkeep/disk_usage.hpp"
#include "upkeep/holders.hpp"

namespace cukit {
namespace {

class PrunePlanner {
 public:
  PrunePlan run() {
    add_installs();
    for (const Path& work : entries_of(store_folder() / ".work"))
      add_if(is_folder(work) && Lease::is_free(Path(work) += ".lock"), Kind::Download, work);
    for (const Path& index : entries_of(cache_folder() / "indexes"))
      add_if(!is_recently_used(index), Kind::Download, index);
    for (const Path& entry : entries_of(shims_folder()))
      add_when(&PrunePlanner::is_dead_shim, Kind::Shim, entry);
    for (const Path& root : entries_of(repairs_folder() / "toolkits"))
      add_when(&PrunePlanner::is_dead_linked_toolkit, Kind::Shim, root);
    for (const Path& profile : holders_.abandoned_profiles) add_if(true, Kind::Record, profile);
    for (const Path& choice : entries_of(writable_profiles_folder() / "folders"))
      add_when(&PrunePlanner::is_choice_of_absent_folder, Kind::Record, choice);
    for (const Path& journal : entries_of(journals_folder()))
      add_if(!is_recently_used(journal) && products_of_journal(journal).empty(), Kind::Record, journal);
    return std::move(plan_);
  }

 private:
  using Kind = Leftover::Kind;

  void add_if(bool is_unused, Kind kind, const Path& path) {
    if (is_unused) plan_.leftovers.push_back({kind, path, disk_usage(path)});
  }

  void add_when(bool (PrunePlanner::*is_unused)(const Path&) const, Kind kind, const Path& path) {
    try {
      add_if((this->*is_unused)(path), kind, path);
    } catch (const Error&) {
      return;  // what cannot be read stays
    }
  }

  void add_installs() {
    for (const Installed& installed : list_installed()) {
      if (installed.is_shared()) continue;
      const auto holder = holders_.reasons.find(real_path(installed.folder));
      if (holder != holders_.reasons.end()) {
        plan_.kept.push_back({installed.id(), holder->second});
      } else {
        add_if(true, Kind::Install, installed.folder);
        going_.push_back(real_path(installed.folder));
      }
    }
  }

  // A tool outside the store may be on another machine's disk, so only one of cukit's own counts as gone.
  bool is_going(const Path& tool) const {
    const auto is_in = [&](const Path& folder) { return tool.string().starts_with(folder.string()); };
    if (!os::stamp_of(tool)) return is_in(store_folder()) || is_in(repairs_folder());
    return std::ranges::any_of(installs_behind(tool),
                               [&](const Path& install) { return has(going_, install); });
  }

  // Build folders and run paths name a shim, and it is small, so it stays for as long as its toolkit does.
  bool is_dead_shim(const Path& entry) const {
    if (is_wrapper_folder(entry)) return is_going(wrapped_compiler(entry).value_or(""));
    if (is_redirect_library(entry)) return !is_recently_used(entry) && has_newer_redirect_library(entry);
    const Path profile = entry.extension() == ".toml" ? entry : entry / kShimProfile;
    return is_file(profile) && is_going(read_profile(profile).cuda);
  }

  static bool has_newer_redirect_library(const Path& library) {
    return std::ranges::any_of(entries_of(shims_folder()), [&](const Path& other) {
      return is_redirect_library(other) && fs::last_write_time(other) > fs::last_write_time(library);
    });
  }

  bool is_dead_linked_toolkit(const Path& root) const {
    const std::optional<LinkedParts> parts = linked_parts(root);
    return parts && (is_going(parts->compiler) || is_going(parts->target_cuda));
  }

  bool is_choice_of_absent_folder(const Path& file) const {
    const toml::table table = read_toml_file(file);
    return !is_folder(TomlReader(table).required_text("folder"));
  }

  Holders holders_ = find_holders();
  Paths going_;
  PrunePlan plan_;
};

}  // namespace

PrunePlan plan_prune() { return PrunePlanner().run(); }

void carry_out(const PrunePlan& plan, const Notify& notify) {
  for (const Leftover& leftover : plan.leftovers) {
    try {
      if (leftover.kind == Leftover::Kind::Install) {
        remove_from_store(leftover.path, notify);
      } else if (leftover.path.parent_path() == store_folder() / ".work") {
        // The transaction first restores any install that a killed one had moved aside.
        StoreTransaction(leftover.path.filename().string(), notify).discard();
      } else {
        fs::remove_all(leftover.path);
      }
    } catch (const fs::filesystem_error& problem) {
      throw_write_error(leftover.path, problem.code());
    }
  }
  forget_absent_uses();
}

}  // namespace cukit
