#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "os/types.hpp"

namespace cukit {

// XXH3-128 as 32 hexadecimal digits. It names cached things; it is no defence against forgery.
std::string hash_of(std::string_view bytes);

// Two lower-case digits for each byte.
std::string hex_of(std::string_view bytes);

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

}  // namespace cukit
