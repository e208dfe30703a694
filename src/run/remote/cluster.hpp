#pragma once

#include "base/error.hpp"
#include "cache/storage/entry.hpp"
#include "cache/storage/remote_trouble.hpp"
#include "net/reapi/server.hpp"

namespace cukit {

// The server did not take a tool, without which no stage can be sent.
class ToolRefused : public Error {
 public:
  using Error::Error;
};

// The server that CUKIT_REMOTE_EXEC names, with what this user's compiles have lately learnt about it.
class Cluster {
 public:
  // Gives nothing when none is set. Throws a usage Error for a setting that is wrong.
  static std::optional<Cluster> from_settings();

  const reapi::Server& server() const { return server_; }
  // Set only if the storage has an address of its own.
  const std::optional<reapi::Server>& storage() const { return storage_; }
  const RemoteTrouble& trouble() const { return trouble_; }
  Path lock_folder() const { return trouble_.folder() / "uploads"; }
  // Whether CUKIT_REMOTE_STRATEGY wants every stage sent that can be.
  bool takes_everything() const { return takes_everything_; }

  // Also pauses the cluster for a while, if the next stage would fail alike or the server asks for that.
  void record_failure(const Error& problem) const;
  bool is_paused() const { return trouble_.is_paused(); }
  // A new build gives the server a new chance, and gets a note of its own.
  void forget_failures() const { trouble_.clear(); }

  // How much longer a stage takes on a worker than here.
  Seconds overhead() const;
  void record_transfer_time(Seconds time) const;

 private:
  Cluster(reapi::Server server, std::optional<reapi::Server> storage, bool takes_everything);
  Path transfer_time_file() const { return trouble_.folder() / "transfer-time"; }
  Seconds transfer_time() const;

  reapi::Server server_;
  std::optional<reapi::Server> storage_;
  RemoteTrouble trouble_;
  bool takes_everything_;
};

}  // namespace cukit
