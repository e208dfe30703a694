#include "cache/storage/manifest.hpp"

#include "base/hash.hpp"
#include "cache/storage/packing.hpp"

namespace cukit {
namespace {

constexpr std::size_t kMostRecords = 12;
// The tag of ActionResult.stdout_raw, the one field that may hold any bytes.
constexpr std::int64_t kPayloadTag = 5 * 8 + 2;

// Skips the fields that a server adds. A tag's low three bits are protobuf's wire type: 0 is a number, and
// every other field of an ActionResult is a length and its bytes.
std::string_view payload_of(std::string_view action_result) {
  Unpacker fields(action_result);
  while (true) {
    const std::int64_t tag = fields.number();
    if (tag % 8 == 0) {
      fields.number();
    } else if (const std::string_view text = fields.text(); tag == kPayloadTag) {
      return text;
    }
  }
}

}  // namespace

void Manifest::add(ManifestRecord record) {
  std::erase_if(records, [&](const ManifestRecord& old) { return old.identity == record.identity; });
  records.insert(records.begin(), std::move(record));
  if (records.size() > kMostRecords) records.pop_back();
}

std::string Manifest::encode() const {
  Packer packer;
  packer.text(key);
  for (const ManifestRecord& record : records)
    packer.text(record.identity).text(record.entry).text(record.dependencies);
  const std::string body = packer.take();
  return Packer().number(kPayloadTag).text(Packer().text(hash_of(body)).take() + body).take();
}

Manifest Manifest::decode(const Digest& key, const std::optional<std::string>& bytes) {
  Manifest manifest{key};
  if (!bytes) return manifest;
  try {
    Unpacker fields(payload_of(*bytes));
    const std::string_view checksum = fields.text();
    if (checksum != hash_of(fields.rest()) || fields.text() != key) return manifest;
    while (!fields.at_end() && manifest.records.size() < kMostRecords) {
      manifest.records.push_back({Digest(fields.text()), Digest(fields.text()), std::string(fields.text())});
      if (manifest.records.back().entry.size() != key.size()) return {key};
    }
    return manifest;
  } catch (const std::out_of_range&) {
    return {key};
  }
}

}  // namespace cukit
