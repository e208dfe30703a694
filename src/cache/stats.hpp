#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "cache/log.hpp"

// The cache's bookkeeping: what happened to each command, and how large it may grow.
namespace cukit {

struct CacheStats {
  std::int64_t hits = 0;
  std::int64_t remote_hits = 0;  // a part of the hits
  std::int64_t partial_hits = 0;
  std::int64_t misses = 0;
  Seconds saved{};
  std::map<std::string, std::int64_t> handed_to_nvcc;  // by reason
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::uint64_t limit = 0;
};

// Counts a command, and logs it if it has CUDA sources. When the cache has
// outgrown its limit, what was used longest ago is removed. It waits for no other process.
void record_compile(const LogRecord& record, std::uint64_t bytes_added);

CacheStats cache_stats();
void zero_stats();
// Removes every entry and the log, and resets the counts.
void clear_cache();

std::uint64_t cache_limit();
void set_cache_limit(std::uint64_t bytes);
// "500M", "2.5 GB", "1GiB" or plain bytes.
std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace cukit
