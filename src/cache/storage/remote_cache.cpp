#include "cache/storage/remote_cache.hpp"

#include <map>

#include "base/files.hpp"
#include "base/lease.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cache/storage/local_storage.hpp"
#include "cache/storage/packing.hpp"
#include "net/address.hpp"
#include "net/grpc_status.hpp"
#include "net/patience.hpp"
#include "os/process.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// The files of the state folder.
constexpr const char* kSuspendedFile = "suspended";
constexpr const char* kQueueFolder = "queue";

Paths queued_files(const Path& folder) {
  Paths files = entries_of(folder / kQueueFolder);
  std::erase_if(files, [](const Path& file) { return file.has_extension(); });  // still being written
  return files;
}

// A file that is cut short gives a manifest with no records.
Manifest queued_manifest(const Path& file) {
  const std::string text = try_read_file(file).value_or("");
  try {
    Unpacker fields(text);
    const Digest key(fields.text());
    return Manifest::decode(key, std::string(fields.text()));
  } catch (const std::out_of_range&) {
    return {};
  }
}

// Removes the oldest files of a queue that has grown too large.
void trim_queue(const Path& folder) {
  constexpr std::uintmax_t kLargestQueue = 100'000'000;
  std::multimap<fs::file_time_type, Path, std::greater<>> by_age;
  std::error_code gone;
  for (const Path& file : queued_files(folder)) by_age.emplace(fs::last_write_time(file, gone), file);
  std::uintmax_t bytes = 0;
  for (const auto& [time, file] : by_age) {
    bytes += os::stamp_of(file).value_or(os::FileStamp()).size;
    if (bytes > kLargestQueue) fs::remove(file, gone);
  }
}

}  // namespace

std::unique_ptr<RemoteCache> RemoteCache::from_settings() {
  const std::optional<std::string> address = setting("CUKIT_REMOTE_CACHE");
  if (!address || switch_is_off("CUKIT_REMOTE_CACHE")) return nullptr;
  std::unique_ptr<RemoteStorage> storage = RemoteStorage::at(*address);
  return storage ? std::make_unique<RemoteCache>(*address, std::move(storage)) : nullptr;
}

RemoteCache::RemoteCache(const std::string& address, std::unique_ptr<RemoteStorage> storage)
    : storage_(std::move(storage)),
      is_read_only_(switch_is_on("CUKIT_REMOTE_CACHE_READONLY")),
      trouble_(shown_address(address), RemoteTrouble::Service::Cache) {}

bool RemoteCache::is_suspended() const { return is_recent_record(folder_ / kSuspendedFile); }

void RemoteCache::record_trouble(const Error& problem) const {
  trouble_.record(problem.what());
  if (dynamic_cast<const ServerTooSlow*>(&problem) != nullptr)
    try_write_file_atomically(folder_ / kSuspendedFile, "");
  if (const auto* const refusal = dynamic_cast<const GrpcError*>(&problem))
    trouble_.pause(refusal->retry_delay());
}

void RemoteCache::clear_trouble() const {
  std::error_code ignored;
  fs::remove(folder_ / kSuspendedFile, ignored);
  trouble_.clear();
}

std::optional<std::string> RemoteCache::get(const std::string& name, std::size_t largest) {
  if (has_failed_ || is_suspended() || trouble_.is_paused()) return std::nullopt;
  try {
    return storage_->get(name, largest);
  } catch (const Error& problem) {
    has_failed_ = true;
    record_trouble(problem);
    return std::nullopt;
  }
}

void RemoteCache::queue_upload(const Manifest& manifest) {
  if (is_read_only_) return;
  has_queued_ = true;
  try_write_file_atomically(folder_ / kQueueFolder / random_name(),
                            Packer().text(manifest.key).text(manifest.encode()).take());
}

void RemoteCache::start_uploader() const {
  if ((has_queued_ || is_suspended()) && !trouble_.is_paused())
    os::start_detached({os::current_executable(), {"cache", "push", "--no-wait"}});
}

void RemoteCache::upload(const Manifest& queued) {
  const std::string name = manifest_name(queued.key);
  for (const ManifestRecord& record : queued.records) {
    const std::optional<std::string> entry = LocalStorage::load(record.entry);
    if (!entry || digest_of(*entry) != record.entry) continue;
    storage_->put(entry_name(record.entry), *entry);
    Manifest merged = Manifest::decode(queued.key, storage_->get(name, kLargestManifest));
    merged.add(record);
    storage_->put(name, merged.encode());
  }
}

bool RemoteCache::is_reachable() {
  try {
    storage_->get(manifest_name(digest_of("")), kLargestManifest);
    return true;
  } catch (const Error& problem) {
    record_trouble(problem);
    return false;
  }
}

bool RemoteCache::upload_queue() {
  if (is_suspended()) {
    if (!is_reachable()) return false;
    clear_trouble();
  }
  const Paths files = is_read_only_ ? Paths() : queued_files(folder_);
  bool has_taken_all = true;
  for (const Path& file : files) {
    try {
      upload(queued_manifest(file));
    } catch (const Error& problem) {
      record_trouble(problem);
      // The queue waits out an outage, but a storage that is up would only refuse this one again.
      if (trouble_.is_paused() || !is_reachable()) return false;
      has_taken_all = false;
    }
    std::error_code problem;
    if (!fs::remove(file, problem) && problem) return false;
  }
  if (has_taken_all && !files.empty()) clear_trouble();
  return true;
}

void RemoteCache::push(bool wait) {
  // An uploader that starts meanwhile cannot get the lock and exits, so this one looks at the queue again.
  do {
    const Path lock_file = folder_ / "lock";
    const std::unique_ptr<Lease> lock = wait ? Lease::take(lock_file) : Lease::try_take(lock_file);
    if (!lock) break;
    if (!upload_queue()) return trim_queue(folder_);
  } while (!is_read_only_ && !queued_files(folder_).empty());
}

}  // namespace cukit
