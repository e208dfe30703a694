#include "upkeep/disk_usage.hpp"

#include <set>

#include "base/files.hpp"
#include "os/files.hpp"

namespace cukit {
namespace {

std::uint64_t unseen_bytes(const Path& path, std::set<std::uint64_t>& seen) {
  const std::optional<os::FileStamp> stamp = os::link_stamp_of(path);
  if (!stamp || !seen.insert(stamp->identity).second) return 0;
  if (stamp->type != os::FileType::Folder) return stamp->size;
  std::uint64_t bytes = 0;
  for (const Path& entry : entries_of(path)) bytes += unseen_bytes(entry, seen);
  return bytes;
}

}  // namespace

std::uint64_t disk_usage(const Path& path) {
  std::set<std::uint64_t> seen;
  return unseen_bytes(path, seen);
}

}  // namespace cukit
