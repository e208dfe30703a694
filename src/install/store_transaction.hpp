#pragma once

#include <optional>

#include "base/console.hpp"
#include "base/lease.hpp"

// Changing the store, so that an install is whole or absent at every moment.
namespace cukit {

// The sole right to change the installs of one tool and version, with a hidden folder to work in.
class StoreTransaction {
 public:
  // Waits for any other process, then puts right what a killed one left behind.
  StoreTransaction(const std::string& id, const Notify& notify);
  // Keeps only the downloads, and those only if nothing was committed.
  ~StoreTransaction();
  StoreTransaction(const StoreTransaction&) = delete;
  StoreTransaction& operator=(const StoreTransaction&) = delete;

  Path downloads() const { return folder_ / "downloads"; }
  Path scratch() const { return folder_ / "scratch"; }

  // Makes `tree` the install at `place`, instead of any that is there.
  void commit(const Path& tree, const Path& place);
  void remove(const Path& place);
  // Lets the downloads go too.
  void discard() { finished_ = true; }

 private:
  void restore_replaced() const;

  Path folder_;
  std::unique_ptr<Lease> lock_;
  bool finished_ = false;
};

void remove_from_store(const Path& folder, const Notify& notify);

}  // namespace cukit
