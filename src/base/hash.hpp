#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "os/sha256.hpp"
#include "os/types.hpp"

namespace cukit {

// XXH3-128 as 32 hexadecimal digits. It names cached things; it is no defence against forgery.
std::string hash_of(std::string_view bytes);

// Two lower-case digits for each byte.
std::string hex_of(std::string_view bytes);

// Puts a checksum before the bytes, for a file that a crash or a full disk may cut short.
std::string with_checksum(std::string_view bytes);
// Takes it off again. Gives nothing for bytes that are damaged.
std::optional<std::string_view> without_checksum(std::string_view stored);

// Hashes a sequence of fields, so that ("ab", "c") and ("a", "bc") differ.
class KeyBuilder {
 public:
  KeyBuilder& add(std::string_view field);
  KeyBuilder& add_number(std::int64_t field) { return add(std::to_string(field)); }
  KeyBuilder& add_list(const Strings& fields);
  // The file's name and stamp, or its absence: the key changes when the file does. Where stamps are not
  // reliable, it takes the content too.
  KeyBuilder& add_stamp(const Path& file);

  std::string key() const { return hash_of(fields_); }

 private:
  std::string fields_;
};

// The 32 bytes of a SHA-256 hash, for keys that cross machines and so must not be forged.
using Digest = std::string;

Digest digest_of(std::string_view bytes);

// What KeyBuilder is to hash_of(), for digests. It keeps no copy of its fields.
class Hasher {
 public:
  Hasher& add(std::string_view field) { return append(std::to_string(field.size()) + ":").append(field); }
  Hasher& add_list(const Strings& fields);
  // Adds bytes that are not a field of their own.
  Hasher& append(std::string_view bytes);
  Digest finish();

 private:
  os::Sha256 hash_;
};

}  // namespace cukit
