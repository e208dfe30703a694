#include "cache/storage/manifest.hpp"

#include "cache/storage/packing.hpp"
#include "net/protobuf.hpp"
#include "net/reapi/fields.hpp"

namespace cukit {
namespace {

constexpr std::size_t kMostRecords = 12;
// The one field of an ActionResult that may hold any bytes. A server may add others.
constexpr auto kPayloadField = reapi::field::ActionResult::StdoutRaw;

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
  return MessageWriter().item(kPayloadField, with_checksum(packer.take())).take();
}

Manifest Manifest::decode(const Digest& key, const std::optional<std::string>& bytes) {
  Manifest manifest{key};
  if (!bytes) return manifest;
  try {
    Unpacker fields(without_checksum(MessageReader(*bytes).text(kPayloadField)).value_or(""));
    if (fields.at_end() || fields.text() != key) return manifest;
    while (!fields.at_end() && manifest.records.size() < kMostRecords) {
      manifest.records.push_back({Digest(fields.text()), Digest(fields.text()), std::string(fields.text())});
      if (manifest.records.back().entry.size() != key.size()) return {key};
    }
    return manifest;
  } catch (const std::exception&) {
    return {key};
  }
}

}  // namespace cukit
