#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cache/evidence.hpp"

namespace cukit {

// What one tool printed.
struct Printed {
  std::string out;
  std::string err;

  bool empty() const { return out.empty() && err.empty(); }
  bool operator==(const Printed&) const = default;
};

// The result of a stage, or of a whole command.
struct CacheEntry {
  Evidence evidence;
  Strings file_names;
  Strings file_contents;
  std::vector<Printed> printed;
  std::string scratch_name;  // of the temporary folder that it was made in, which its files may mention
};

// One checksummed zstd frame.
std::string encode_entry(const CacheEntry& entry);
// Nothing for bytes that are damaged, or of another version.
std::optional<CacheEntry> decode_entry(std::string_view bytes);

}  // namespace cukit
