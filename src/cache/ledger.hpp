#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

// The cache's bookkeeping: what happened to each command, and how large it may grow.
namespace cukit {

constexpr std::string_view kHitEvent = "hit";
constexpr std::string_view kPartialHitEvent = "partial hit";
constexpr std::string_view kMissEvent = "miss";

struct CacheStats {
  std::int64_t hits = 0;
  std::int64_t partial_hits = 0;
  std::int64_t misses = 0;
  std::map<std::string, std::int64_t> handed_to_nvcc;  // by reason
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::uint64_t limit = 0;
};

// Counts one of the events above, or else a reason for handing a command to nvcc. When the cache has
// outgrown its limit, what was used longest ago is removed. Never fails.
void record_command(std::string_view event, std::uint64_t bytes_added);

CacheStats cache_stats();
// Removes every entry and resets the counts.
void clear_cache();

std::uint64_t cache_limit();
void set_cache_limit(std::uint64_t bytes);
// "500M", "2.5 GB", "1GiB" or plain bytes.
std::optional<std::uint64_t> parse_size(std::string_view text);

}  // namespace cukit
