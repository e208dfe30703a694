#include "cache/compile_cache.hpp"

#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"

namespace cukit {

CacheMode cache_mode() {
  const std::string written = lower_case(setting("CUKIT_CACHE").value_or("on"));
  if (switch_is_off("CUKIT_CACHE")) return CacheMode::Off;
  if (written == "verify") return CacheMode::Verify;
  if (has(Strings{"on", "1", "yes", "true"}, written)) return CacheMode::On;
  throw Error(formatted("{} is `{}`", setting_name("CUKIT_CACHE"), written), "set it to on, off or verify",
              ExitCode::Usage);
}

Lookup CompileCache::find(const Digest& key, const Context& context, Sharing sharing) {
  Lookup here = find_in(Manifest::decode(key, LocalStorage::load(key)), context, false);
  if (here.hit || !remote_ || sharing == Sharing::Local) return here;
  Lookup there =
      find_in(Manifest::decode(key, remote_->get(manifest_name(key), kLargestManifest)), context, true);
  return there.hit || here.change.empty() ? there : here;
}

Lookup CompileCache::find_in(const Manifest& manifest, const Context& context, bool is_remote) {
  Lookup lookup;
  for (const ManifestRecord& record : manifest.records) {
    std::optional<Dependencies> dependencies = Dependencies::decode(record.dependencies);
    if (!dependencies) continue;
    if (is_remote) dependencies->drop_stamps();
    const Dependencies::Check check = dependencies->check(context);
    if (check.change) {
      if (lookup.change.empty()) lookup.change = *check.change;
      continue;
    }
    const std::optional<std::string> bytes =
        is_remote ? remote_->get(entry_name(record.entry), kLargestEntry) : LocalStorage::load(record.entry);
    std::optional<CacheEntry> entry =
        bytes && digest_of(*bytes) == record.entry ? decode_entry(*bytes) : std::nullopt;
    if (!entry) {
      lookup.change = "the stored result is gone or damaged";
      continue;
    }
    if (is_remote) local_.save(record.entry, *bytes);
    if (is_remote || check.renewed || &record != &manifest.records.front())
      add_local_record(manifest.key, {record.identity, record.entry, dependencies->encode()});
    return {CacheHit{*std::move(entry), *std::move(dependencies), is_remote}};
  }
  return lookup;
}

void CompileCache::add_local_record(const Digest& key, ManifestRecord record) {
  Manifest manifest = Manifest::decode(key, LocalStorage::load(key));
  manifest.add(std::move(record));
  local_.save(key, manifest.encode());
}

void CompileCache::store(const Digest& key, const Dependencies& dependencies, const CacheEntry& entry,
                         Sharing sharing) {
  const std::string bytes = encode_entry(entry);
  if (bytes.empty() || bytes.size() > kLargestEntry) return;
  Dependencies portable = dependencies;
  portable.drop_stamps();
  ManifestRecord record{.entry = digest_of(bytes), .dependencies = portable.encode()};
  record.identity = digest_of(record.dependencies);
  local_.save(record.entry, bytes);
  add_local_record(key, {record.identity, record.entry, dependencies.encode()});
  if (remote_ && sharing == Sharing::Shared) remote_->queue_upload({key, {record}});
}

}  // namespace cukit
