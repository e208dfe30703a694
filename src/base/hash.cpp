#include "base/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

namespace cukit {

std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string hex_of(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += formatted("{:02x}", static_cast<unsigned char>(byte));
  return digits;
}

std::string with_checksum(std::string_view bytes) { return hash_of(bytes).append(bytes); }

std::optional<std::string_view> without_checksum(std::string_view stored) {
  constexpr std::size_t kDigits = 32;
  const std::string_view bytes = stored.substr(std::min(kDigits, stored.size()));
  return stored.starts_with(hash_of(bytes)) ? std::optional(bytes) : std::nullopt;
}

KeyBuilder& KeyBuilder::add(std::string_view field) {
  fields_.append(std::to_string(field.size())).append(":").append(field);
  return *this;
}

KeyBuilder& KeyBuilder::add_list(const Strings& fields) {
  add_number(std::ssize(fields));
  for (const std::string& field : fields) add(field);
  return *this;
}

KeyBuilder& KeyBuilder::add_stamp(const Path& file) {
  add(file.string());
  const std::optional<os::FileStamp> stamp = os::stamp_of(file);
  if (!stamp) return add("absent");
  add_number(stamp->size).add_number(stamp->modified_ns).add_number(stamp->changed_ns);
  if (stamp->is_reliable) return add(std::to_string(stamp->mount));
  if (stamp->type == os::FileType::Regular) return add(hash_of(try_read_file(file).value_or("")));
  for (const Path& entry : entries_of(file)) add(entry.filename().string());
  return *this;
}

Digest digest_of(std::string_view bytes) { return Hasher().append(bytes).finish(); }

Hasher& Hasher::append(std::string_view bytes) {
  hash_.add(bytes);
  return *this;
}

Hasher& Hasher::add_list(const Strings& fields) {
  add(std::to_string(fields.size()));
  for (const std::string& field : fields) add(field);
  return *this;
}

Digest Hasher::finish() {
  const os::Sha256::Digest bytes = hash_.finish();
  return {bytes.begin(), bytes.end()};
}

}  // namespace cukit
