#pragma once

#include <vector>

#include "base/lease.hpp"
#include "cache/storage/entry.hpp"
#include "os/files.hpp"

// This user's residents, each in a folder of its own, and the limits that they keep to.
namespace cukit {

inline constexpr Seconds kLongestIdleTime = std::chrono::minutes(15);

struct ResidentStatus {
  Path folder;
  Path source;
  std::string stage;
  std::uint64_t memory = 0;  // an estimate, until it is ready
  Seconds idle{};
  bool is_ready = false;
};

// The most recently used comes first.
std::vector<ResidentStatus> list_residents();
// Returns how many there were, once all have ended.
std::size_t stop_residents();
// Removes the files of residents that ended with their container or machine.
void remove_abandoned_residents();

// A quarter of the memory.
std::uint64_t resident_memory_limit();

// The sole use of one resident, for as long as this lives. Unless it is kept, the resident ends with it.
class Resident {
 public:
  // Gives nothing if there is none, or another compile is using it.
  static std::optional<Resident> claim(const std::string& key);
  // Makes the folder of a new one. Gives nothing if the key has one, or those in recent use leave no room.
  static std::optional<Resident> create(const std::string& key, ResidentStatus status);

  Resident(Resident&& other) noexcept;
  Resident& operator=(Resident&&) = delete;
  ~Resident();

  const Path& folder() const { return folder_; }
  // Counts as a use.
  void keep();

 private:
  Resident(Path folder, os::FileLock lock) : folder_(std::move(folder)), lock_(std::move(lock)) {}

  Path folder_;
  os::FileLock lock_;
  bool is_kept_ = false;
};

// Records what a resident really holds. Others end, the least recently used first, until all fit the limit.
void mark_ready(const Path& folder, std::uint64_t memory);

bool is_resident(const Path& folder);

// These are for a keeper, which holds the lock for all its life.
std::unique_ptr<Lease> keeper_lock(const Path& folder);
// Whether it was told to end, has been idle too long, or holds memory that is now needed.
bool is_unwanted(const Path& folder);
void remove_own_folder(const Path& folder);

// Small notes between compiles. There is a fixed number of places for them, so any may be lost.
void write_note(const std::string& key, const std::string& text);
std::optional<std::string> read_note(const std::string& key, Seconds oldest = Seconds::max());

// Whether this system and this home folder can have residents.
bool can_have_residents();

}  // namespace cukit
