#pragma once

#include "base/hash.hpp"

namespace cukit {

// No manifest is read that has more bytes.
inline constexpr std::size_t kLargestManifest = 64'000'000;

// One earlier result under a key, and what must still hold for it to be used.
struct ManifestRecord {
  Digest identity;  // of its dependencies without their stamps
  Digest entry;     // of the encoded entry, which is stored under that name
  std::string dependencies;
};

// The results of one command or stage, the last used first. Going back to a branch finds an older one.
struct Manifest {
  Digest key;
  std::vector<ManifestRecord> records;

  // Puts it first, in place of any with the same dependencies, and forgets the oldest when there are many.
  void add(ManifestRecord record);

  // The bytes are an ActionResult of Bazel's protocol, since its caches refuse anything else under /ac.
  std::string encode() const;
  // Bytes that are absent, damaged or of another key give a manifest with no records.
  static Manifest decode(const Digest& key, const std::optional<std::string>& bytes);
};

}  // namespace cukit
