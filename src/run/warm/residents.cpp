#include "run/warm/residents.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "cache/storage/packing.hpp"
#include "os/folders.hpp"
#include "os/memory.hpp"
#include "os/resident.hpp"

namespace cukit {
namespace {

// Its time is that of the last use, and a keeper ends when it is gone.
constexpr const char* kStatusFile = "status";
// The locks of the keeper, and of the compile that uses it.
constexpr const char* kKeeperLock = "keeper.lock";
constexpr const char* kCompileLock = "compile.lock";

// A build that touches every file must not make residents only to end them for the next.
constexpr Seconds kRecentUse = std::chrono::minutes(2);
constexpr std::size_t kMostResidents = 64;

const std::optional<Path>& warm_folder() {
  static const std::optional<Path> folder = os::residents_folder(cache_folder() / "warm");
  return folder;
}

Path residents_parent() { return warm_folder().value() / "residents"; }
os::FileLock lock_briefly(const Path& file) {
  if (std::optional<os::FileLock> lock = os::FileLock::acquire(file, std::chrono::milliseconds(500)))
    return *std::move(lock);
  throw Error(formatted("another cukit holds {}", file), "resume or end it, and run this again");
}

os::FileLock lock_residents() { return lock_briefly(warm_folder().value() / "lock"); }

void remove_resident(const Path& folder) {
  std::error_code ignored;
  fs::remove(folder / kStatusFile, ignored);
  fs::remove_all(folder, ignored);
}

// Taking a lock would make its file, and a folder that someone is removing must not come back.
std::optional<os::FileLock> try_existing_lock(const Path& file) {
  return is_file(file) ? os::FileLock::try_acquire(file) : std::nullopt;
}

bool is_held(const Path& lock) { return is_file(lock) && !os::FileLock::try_acquire(lock); }

void write_status(const ResidentStatus& status) {
  Packer fields;
  fields.text(status.source.string()).text(status.stage).number(static_cast<std::int64_t>(status.memory));
  write_file_atomically(status.folder / kStatusFile, fields.number(status.is_ready ? 1 : 0).take());
}

std::optional<ResidentStatus> read_status(const Path& folder) {
  const std::string bytes = try_read_file(folder / kStatusFile).value_or("");
  try {
    Unpacker fields(bytes);
    return ResidentStatus{folder,
                          fields.text(),
                          std::string(fields.text()),
                          static_cast<std::uint64_t>(fields.number()),
                          age_of(folder / kStatusFile).value_or(Seconds()),
                          fields.number() != 0};
  } catch (const std::out_of_range&) {
    return std::nullopt;
  }
}

// The caller holds the lock on the list. Folders whose processes were killed are removed on the way.
std::vector<ResidentStatus> living_residents() {
  std::vector<ResidentStatus> living;
  for (const Path& folder : entries_of(residents_parent())) {
    if (!is_held(folder / kKeeperLock) && !is_held(folder / kCompileLock)) remove_resident(folder);
    if (std::optional<ResidentStatus> status = read_status(folder)) living.push_back(*std::move(status));
  }
  std::ranges::sort(living, {}, &ResidentStatus::idle);
  return living;
}

// Returns whether what is left, and `wanted` more bytes, are within the limits.
bool make_room(const std::vector<ResidentStatus>& living, std::uint64_t wanted, Seconds least_idle) {
  const std::uint64_t limit = resident_memory_limit();
  std::size_t count = living.size() + (wanted > 0 ? 1 : 0);
  std::uint64_t total = wanted;
  for (const ResidentStatus& status : living) total += status.memory;
  const auto fits = [&] { return total <= limit && count <= kMostResidents; };
  for (auto status = living.rbegin(); status != living.rend() && wanted <= limit && !fits(); ++status) {
    const std::optional<os::FileLock> unused =
        status->idle >= least_idle ? try_existing_lock(status->folder / kCompileLock) : std::nullopt;
    if (!unused) continue;
    remove_resident(status->folder);
    total -= status->memory;
    --count;
  }
  return fits();
}

bool is_memory_short(std::uint64_t wanted = 0) {
  const os::Memory memory = os::memory();
  return memory.available < memory.limit / 10 + wanted;
}

bool has_key(const Path& folder, const std::string& key) {
  return folder.filename().string().starts_with(key);
}

Path note_file(const std::string& key) { return warm_folder().value() / "notes" / hash_of(key).substr(0, 3); }

}  // namespace

bool can_have_residents() { return warm_folder().has_value(); }

std::uint64_t resident_memory_limit() { return os::memory().limit / 4; }

std::vector<ResidentStatus> list_residents() {
  if (!can_have_residents()) return {};
  const os::FileLock lock = lock_residents();
  return living_residents();
}

void remove_abandoned_residents() {
  for (const Path& machine : entries_of(cache_folder() / "warm")) {
    if (real_path(machine) == warm_folder() || !os::may_write_in(machine)) continue;
    // Another machine's locks may not show here, but its keepers touch them every second.
    const Paths folders = entries_of(machine / "residents");
    for (const Path& folder : folders) {
      if (!is_held(folder / kKeeperLock) && !is_held(folder / kCompileLock) &&
          age_of(folder / kKeeperLock).value_or(Seconds::max()) > kSuspendedAfter)
        remove_resident(folder);
    }
    std::error_code ignored;
    if (folders.empty() && age_of(machine / "notes").value_or(Seconds::max()) > std::chrono::days(1) &&
        age_of(machine) > kSuspendedAfter)
      fs::remove_all(machine, ignored);
  }
}

std::size_t stop_residents() {
  remove_abandoned_residents();
  const std::vector<ResidentStatus> living = list_residents();
  std::error_code ignored;
  for (const ResidentStatus& status : living) fs::remove(status.folder / kStatusFile, ignored);
  for (const ResidentStatus& status : living) {
    constexpr std::chrono::milliseconds kPause(20);
    for (int waits = 0; waits < 500 && is_held(status.folder / kKeeperLock); ++waits) os::sleep_for(kPause);
    remove_resident(status.folder);
  }
  return living.size();
}

std::optional<Resident> Resident::claim(const std::string& key) {
  for (const Path& folder : entries_of(residents_parent())) {
    if (!has_key(folder, key) || !is_held(folder / kKeeperLock)) continue;
    std::optional<os::FileLock> lock = try_existing_lock(folder / kCompileLock);
    const std::optional<ResidentStatus> status = lock ? read_status(folder) : std::nullopt;
    if (lock && status && status->is_ready) return Resident(folder, *std::move(lock));
  }
  return std::nullopt;
}

std::optional<Resident> Resident::create(const std::string& key, ResidentStatus status) {
  const os::FileLock listing = lock_residents();
  const std::vector<ResidentStatus> living = living_residents();
  if (std::ranges::any_of(living, [&](const ResidentStatus& other) { return has_key(other.folder, key); }) ||
      is_memory_short(status.memory) || !make_room(living, status.memory, kRecentUse)) {
    return std::nullopt;
  }
  // A keeper that is still ending must not meet its successor.
  status.folder = residents_parent() / formatted("{}-{}", key, random_name());
  Resident resident(status.folder, lock_briefly(status.folder / kCompileLock));
  write_status(status);
  return resident;
}

Resident::Resident(Resident&& other) noexcept
    : folder_(std::move(other.folder_)),
      lock_(std::move(other.lock_)),
      is_kept_(std::exchange(other.is_kept_, true)) {}

Resident::~Resident() {
  if (!is_kept_) remove_resident(folder_);
}

void Resident::keep() {
  std::error_code problem;
  fs::last_write_time(folder_ / kStatusFile, fs::file_time_type::clock::now(), problem);
  // One that was larger than expected serves the compile that made it, and then gives way.
  const os::FileLock listing = lock_residents();
  is_kept_ = !problem && make_room(living_residents(), 0, Seconds());
}

void mark_ready(const Path& folder, std::uint64_t memory) {
  const os::FileLock listing = lock_residents();
  std::optional<ResidentStatus> status = read_status(folder);
  if (!status) return;
  status->memory = memory;
  status->is_ready = true;
  write_status(*status);
  make_room(living_residents(), 0, Seconds());
}

bool is_resident(const Path& folder) {
  return can_have_residents() && folder.parent_path() == residents_parent() && is_file(folder / kStatusFile);
}

std::unique_ptr<Lease> keeper_lock(const Path& folder) { return Lease::take_alone(folder / kKeeperLock); }

bool is_unwanted(const Path& folder) {
  const std::optional<Seconds> idle = age_of(folder / kStatusFile);
  return !idle || ((*idle > kLongestIdleTime || is_memory_short()) && !is_held(folder / kCompileLock));
}

void remove_own_folder(const Path& folder) {
  // Whoever took the status file away is removing the rest, and may mind company.
  if (is_file(folder / kStatusFile)) remove_resident(folder);
}

void write_note(const std::string& key, const std::string& text) {
  try_write_file_atomically(note_file(key), hash_of(key) + text);
}

std::optional<std::string> read_note(const std::string& key, Seconds oldest) {
  const std::optional<std::string> note = try_read_file(note_file(key));
  const std::string label = hash_of(key);
  if (!note || !note->starts_with(label) || age_of(note_file(key)) > oldest) return std::nullopt;
  return note->substr(label.size());
}

}  // namespace cukit
