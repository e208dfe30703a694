#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "cache/entry.hpp"

namespace cukit {

enum class CacheMode { Off, On, Verify };

// From CUKIT_CACHE.
CacheMode cache_mode();

// Holds the entries, and nothing else: any file under it may be removed to make room.
Path entries_folder();

// Entries by key. Safe between threads and processes, and no failure of the disk is an error.
class CacheStore {
 public:
  std::optional<CacheEntry> load(const std::string& key) const;
  void save(const std::string& key, const CacheEntry& entry);

  // For a file that a tool writes and reads in place, such as a precompiled header.
  static Path file_for(const std::string& key, std::string_view suffix);
  // Keeps a file from being the next to go.
  static void mark_used(const Path& file);
  void count_added(std::uint64_t bytes) { bytes_added_ += bytes; }

  std::uint64_t bytes_added() const { return bytes_added_; }

 private:
  std::atomic<std::uint64_t> bytes_added_ = 0;
};

}  // namespace cukit
