#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "base/hash.hpp"
#include "cache/storage/cache_folder.hpp"

namespace cukit {

// Files by digest. It is safe between threads and processes, and no failure of the disk is an error.
class LocalStorage {
 public:
  static std::optional<std::string> load(const Digest& name);
  void save(const Digest& name, std::string_view bytes, std::string_view suffix = {});

  // For a file that a tool reads in place, such as a precompiled header. Touching it counts as a use.
  static Path file_for(const Digest& name, std::string_view suffix = {});

  std::uint64_t bytes_added() const { return bytes_added_; }

 private:
  std::atomic<std::uint64_t> bytes_added_ = 0;
};

}  // namespace cukit
