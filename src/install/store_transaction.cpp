#include "install/store_transaction.hpp"

#include "base/byte_streams.hpp"
#include "base/files.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "install/store.hpp"
#include "os/disk.hpp"
#include "os/folders.hpp"

namespace cukit {

StoreTransaction::StoreTransaction(const std::string& id, const Notify& notify)
    : folder_(store_folder() / ".work" / id) {
  lock_ = Lease::take_alone(Path(folder_) += ".lock", [&] {
    notify(formatted("waiting for another cukit that is working on {}", id));
  });
  restore_replaced();
  fs::remove_all(scratch());
  fs::create_directories(downloads());
  // Unverified files land here.
  if (const std::error_code problem = os::make_private_folder(scratch())) {
    throw fs::filesystem_error("mkdir", scratch(), problem);
  }
}

StoreTransaction::~StoreTransaction() {
  std::error_code ignored;
  fs::remove_all(finished_ ? folder_ : scratch(), ignored);
}

void StoreTransaction::restore_replaced() const {
  for (const Path& replaced : entries_of(folder_ / "replaced")) {
    const Path place = store_folder() / replaced.filename();
    if (!fs::exists(place)) os::rename(replaced, place);
  }
  fs::remove_all(folder_ / "replaced");
}

void StoreTransaction::commit(const Path& tree, const Path& place) {
  // After a power cut, a rename may have reached the disk before the files that it makes visible.
  if (const std::error_code problem = os::sync_tree(tree)) throw fs::filesystem_error("sync", place, problem);
  const Path replaced = folder_ / "replaced" / place.filename();
  // A build's other compiles go on while its toolkit grows, and must never find the folder gone.
  const bool is_swapped = fs::exists(place) && os::exchange(tree, place);
  if (!is_swapped && fs::exists(place)) {
    fs::create_directories(replaced.parent_path());
    os::rename(place, replaced);
  }
  std::error_code problem;
  if (!is_swapped) os::rename(tree, place, problem);
  if (problem) {
    restore_replaced();
    throw fs::filesystem_error("rename", place, problem);
  }
  if (const std::error_code unsynced = os::sync_entries(store_folder()))
    throw fs::filesystem_error("sync", place, unsynced);
  // A half-deleted copy must never pass for one to restore.
  os::rename(replaced, scratch() / "replaced", problem);
  finished_ = true;
}

void StoreTransaction::remove(const Path& place) {
  if (is_file(place / kReceiptName)) os::rename(place, scratch() / "removed");
  finished_ = true;
}

void remove_from_store(const Path& folder, const Notify& notify) {
  // gcc-13.4.0-1a2b3c4d shares the lock of gcc-13.4.0.
  const std::string name = folder.filename().string();
  try {
    StoreTransaction(name.substr(0, name.find('-', name.find('-') + 1)), notify).remove(folder);
  } catch (const fs::filesystem_error& problem) {
    throw_write_error(folder, problem.code());
  }
}

}  // namespace cukit
