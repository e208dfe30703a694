#pragma once

#include "cache/dependencies/dependencies.hpp"
#include "cache/storage/entry.hpp"
#include "cache/storage/local_storage.hpp"
#include "cache/storage/remote_cache.hpp"

namespace cukit {

enum class CacheMode { Off, On, Verify };

// From CUKIT_CACHE.
CacheMode cache_mode();

// Whether a result is of any use to another machine.
enum class Sharing { Local, Shared };

struct CacheHit {
  CacheEntry entry;
  Dependencies dependencies;
  bool is_remote = false;
};

struct Lookup {
  std::optional<CacheHit> hit;
  std::string change;  // why the last result under the key no longer holds; empty if there was none
};

// Finds and stores results, here and in the remote cache. Safe to use from many threads.
class CompileCache {
 public:
  Lookup find(const Digest& key, const Context& context, Sharing sharing);
  void store(const Digest& key, const Dependencies& dependencies, const CacheEntry& entry, Sharing sharing);

  LocalStorage& local() { return local_; }
  // Null when there is none.
  RemoteCache* remote() { return remote_.get(); }

 private:
  Lookup find_in(const Manifest& manifest, const Context& context, bool is_remote);
  void add_local_record(const Digest& key, ManifestRecord record);

  LocalStorage local_;
  std::unique_ptr<RemoteCache> remote_ = RemoteCache::from_settings();
};

}  // namespace cukit
