// The stamps of files, and how far they can be trusted on each kind of disk.
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include <array>
#include <bit>
#include <csignal>
#include <map>
#include <mutex>

#include "base/text.hpp"
#include "descriptor.hpp"
#include "os/files.hpp"
#include "os/stamp_reader.hpp"
#include "process_table.hpp"

namespace cukit::os {
namespace {

enum class DiskKind {
  Local,    // this kernel stamps every change
  Image,    // nothing changes while it is mounted
  Network,  // a server stamps changes by its own clock, and stat() may give an old answer
  Other,    // such as FUSE, FAT, /proc or a virtual machine's shared folder
};

struct Disk {
  DiskKind kind = DiskKind::Other;
  std::uint64_t mount = 0;  // zero where the kernel has no lasting name for it
};

// The kernel's oldest headers that cukit builds with lack most of these numbers.
DiskKind disk_kind(std::uint32_t magic) {
  // ext2 to ext4, XFS, Btrfs, F2FS, ZFS, bcachefs, tmpfs and overlayfs
  constexpr std::array<std::uint32_t, 8> kLocal = {0xef53,     0x58465342, 0x9123683e, 0xf2f52010,
                                                   0x2fc12fc1, 0xca451a4e, 0x01021994, 0x794c7630};
  // squashfs, EROFS and ISO 9660
  constexpr std::array<std::uint32_t, 3> kImages = {0x73717368, 0xe0f5e1e2, 0x9660};
  // NFS, two of SMB, Lustre, GPFS, BeeGFS and Ceph
  constexpr std::array<std::uint32_t, 7> kNetwork = {0x6969,     0xff534d42, 0xfe534d42, 0x0bd00bd0,
                                                     0x47504653, 0x19830326, 0x00c36400};
  if (has(kLocal, magic)) return DiskKind::Local;
  if (has(kImages, magic)) return DiskKind::Image;
  return has(kNetwork, magic) ? DiskKind::Network : DiskKind::Other;
}

// From Linux 6.8 a mount has a number that no other gets until the next boot.
std::uint64_t lasting_mount_name(const Descriptor& file) {
  constexpr std::uint32_t kUniqueMountId = 0x4000;
  constexpr std::size_t kMountIdIndex = 18;
  std::array<std::uint64_t, 32> status{};  // a struct statx, which starts with the mask of what it holds
  if (syscall(SYS_statx, file.get(), "", AT_EMPTY_PATH, kUniqueMountId, status.data()) != 0 ||
      (status[0] & kUniqueMountId) == 0 || boot_id().empty()) {
    return 0;
  }
  return std::hash<std::string>()(boot_id()) + status[kMountIdIndex];
}

Disk disk_of(dev_t device, int folder, const char* name, int flags) {
  static std::mutex mutex;
  static std::map<dev_t, Disk> disks;
  const std::scoped_lock lock(mutex);
  if (const auto known = disks.find(device); known != disks.end()) return known->second;
  const Descriptor file(openat(folder, name, O_PATH | O_CLOEXEC | (flags == 0 ? 0 : O_NOFOLLOW)));
  struct statfs disk{};
  if (fstatfs(file.get(), &disk) != 0) return {};
  return disks[device] = {disk_kind(static_cast<std::uint32_t>(disk.f_type)), lasting_mount_name(file)};
}

std::int64_t nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

FileType type_of(mode_t mode) {
  if (S_ISREG(mode)) return FileType::Regular;
  if (S_ISDIR(mode)) return FileType::Folder;
  return S_ISLNK(mode) ? FileType::Link : FileType::Special;
}

// Opening a file makes the client ask its server, as it does for a compiler. A recent stamp is not trusted,
// since the server's clock may differ.
bool revalidate(int folder, const char* name, struct stat& status) {
  constexpr std::time_t kLargestClockError = 3600;
  if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) return false;
  const Descriptor file(openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return fstat(file.get(), &status) == 0 && status.st_ctim.tv_sec + kLargestClockError < std::time(nullptr);
}

std::optional<FileStamp> stamp_in(int folder, const char* name, int flags = 0) {
  struct stat status{};
  if (fstatat(folder, name, &status, flags) != 0) return std::nullopt;
  const Disk disk = disk_of(status.st_dev, folder, name, flags);
  // A running kernel stamps to the nanosecond. A whole second was written by the maker of an image.
  const bool is_of_image =
      disk.kind == DiskKind::Image || (disk.kind == DiskKind::Local && status.st_ctim.tv_nsec == 0);
  bool is_reliable = is_of_image ? disk.mount != 0 : disk.kind == DiskKind::Local;
  if (disk.kind == DiskKind::Network) is_reliable = revalidate(folder, name, status);
  return FileStamp{.size = status.st_size,
                   .modified_ns = nanoseconds(status.st_mtim),
                   .changed_ns = nanoseconds(status.st_ctim),
                   .identity = status.st_ino ^ std::rotl<std::uint64_t>(status.st_dev, 44),
                   .type = type_of(status.st_mode),
                   .mount = is_of_image ? disk.mount : 0,
                   .is_reliable = is_reliable};
}

}  // namespace

std::optional<FileStamp> stamp_of(const Path& path) { return stamp_in(AT_FDCWD, path.c_str()); }

std::optional<FileStamp> link_stamp_of(const Path& path) {
  return stamp_in(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW);
}

bool may_change_unstamped(const Path& file) {
  const Descriptor opened(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct statfs disk{};
  if (fstatfs(opened.get(), &disk) != 0) return true;
  const auto kind = static_cast<std::uint32_t>(disk.f_type);
  // A memory map of a file in tmpfs can be opened, written and closed with no trace. Tools are too large to
  // hash at every hit.
  if (kind == TMPFS_MAGIC && !is_executable(file)) return true;
  // These refuse every lease that their server has not granted.
  if (disk_kind(kind) == DiskKind::Network) return false;
  // A lease is refused while anyone has the file open for writing. SIGURG does no harm if a writer comes now.
  fcntl(opened.get(), F_SETSIG, SIGURG);
  if (fcntl(opened.get(), F_SETLEASE, F_RDLCK) != 0) return errno == EAGAIN;
  fcntl(opened.get(), F_SETLEASE, F_UNLCK);
  return false;
}

StampReader::~StampReader() { Descriptor(static_cast<int>(handle_)).close(); }

// Most of the cost of a stat is the walk to the folder.
std::optional<FileStamp> StampReader::stamp_of(std::string_view path) {
  const std::string_view folder = path.substr(0, path.rfind('/') + 1);
  if (folder.empty() || folder == path) return os::stamp_of(path);
  if (folder != folder_) {
    folder_ = folder;
    Descriptor(static_cast<int>(handle_)).close();
    handle_ = open(folder_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  }
  return stamp_in(static_cast<int>(handle_), std::string(path.substr(folder.size())).c_str());
}

}  // namespace cukit::os
