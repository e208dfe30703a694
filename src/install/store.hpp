#pragma once

#include <optional>

#include "install/install.hpp"
#include "os/files.hpp"

// The store's own workings. An install is a folder with a receipt; all else lies under .work.
namespace cukit {

inline constexpr std::string_view kReceiptName = "cukit-install.toml";

// The install that the plan's packages can join: the same release, with no other file for any of them.
std::optional<Installed> install_to_extend(const InstallPlan& plan);

// The sole right to change the installs of one tool and version, with a hidden folder to work in.
class StoreWork {
 public:
  // Waits for any other process, then puts right what a killed one left behind.
  StoreWork(const std::string& id, const Notify& notify);
  // Keeps only the downloads, and those only if nothing was committed.
  ~StoreWork();
  StoreWork(const StoreWork&) = delete;
  StoreWork& operator=(const StoreWork&) = delete;

  Path downloads() const { return folder_ / "downloads"; }
  Path scratch() const { return folder_ / "scratch"; }

  // Makes `tree` the install at `place`, instead of any that is there.
  void commit(const Path& tree, const Path& place);
  void remove(const Path& place);

 private:
  void restore_replaced() const;

  Path folder_;
  std::optional<os::FileLock> lock_;
  bool finished_ = false;
};

// The folder of an ID, or of a spec that covers exactly one install. An ID also names an install whose
// receipt is damaged, and the downloads of one that was never finished.
Path store_folder_named(std::string_view name);
void remove_from_store(const Path& folder, const Notify& notify);

}  // namespace cukit
