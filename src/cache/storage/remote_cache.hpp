#pragma once

#include <atomic>

#include "base/error.hpp"
#include "cache/storage/manifest.hpp"
#include "cache/storage/remote_storage.hpp"
#include "cache/storage/remote_trouble.hpp"

namespace cukit {

// The storage that CUKIT_REMOTE_CACHE names, used so that it can neither fail a build nor hold one up.
// The compiles of a build are separate processes, so its state is a folder in the user's cache folder.
class RemoteCache {
 public:
  // Gives null when none is set.
  static std::unique_ptr<RemoteCache> from_settings();
  RemoteCache(const std::string& address, std::unique_ptr<RemoteStorage> storage);

  // Any trouble counts as absence. After one timeout, no compile asks until an uploader has had an answer.
  std::optional<std::string> get(const std::string& name, std::size_t largest);

  // Queues a manifest's records, whose entries are in the local cache. Does nothing when read-only.
  void queue_upload(const Manifest& manifest);
  // Starts `cukit cache push` in the background, if there is work for it.
  void start_uploader() const;
  // Uploads what is queued, and records any trouble.
  // Without `wait`, it leaves the work to any uploader that is running.
  void push(bool wait);

  // Asks the storage for an object now, and records any trouble.
  bool is_reachable();

  // The last trouble, in words, if the storage has not worked since.
  std::optional<std::string> trouble() const { return trouble_.words(); }
  // The same, but only for the first of a build's compiles that asks.
  std::optional<std::string> take_note() const { return trouble_.take_note(); }

 private:
  bool is_suspended() const;
  void record_trouble(const Error& problem) const;
  void clear_trouble() const;
  // Returns false if the rest must wait for the storage to come back.
  bool upload_queue();
  void upload(const Manifest& queued);

  std::unique_ptr<RemoteStorage> storage_;
  bool is_read_only_;
  RemoteTrouble trouble_;
  Path folder_ = trouble_.folder();
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> has_queued_ = false;
};

}  // namespace cukit
