#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "os/types.hpp"

namespace cukit {

using Seconds = std::chrono::duration<double>;

// No entry is stored or read that has more bytes, compressed or not.
inline constexpr std::size_t kLargestEntry = 1'000'000'000;

// What one tool printed.
struct Printed {
  std::string out;
  std::string err;

  bool empty() const { return out.empty() && err.empty(); }
  Printed rewritten(const auto& rewrite) const { return {rewrite(out), rewrite(err)}; }
  bool operator==(const Printed&) const = default;
};

// The result of a stage, or of a whole command. It names no path: whoever restores it says where each file
// goes, so an entry from another machine cannot choose what is written.
struct CacheEntry {
  Strings file_contents;
  std::vector<Printed> printed;
  std::string scratch_name;  // of the temporary folder that it was made in, which a -G cubin records
  Seconds cost{};            // how long its tools ran
};

std::string encode_entry(const CacheEntry& entry);
// Gives nothing for bytes that are damaged.
std::optional<CacheEntry> decode_entry(std::string_view bytes);

}  // namespace cukit
