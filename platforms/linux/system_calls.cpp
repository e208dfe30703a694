#include "system_calls.hpp"

#include <elf.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <climits>
#include <cstring>

#include "base/files.hpp"
#include "base/text.hpp"
#include "quiet_library.hpp"

namespace cukit::os {
namespace {

#ifdef __x86_64__
constexpr std::uint32_t kOwnArchitecture = AUDIT_ARCH_X86_64;
#else
constexpr std::uint32_t kOwnArchitecture = AUDIT_ARCH_AARCH64;
#endif

// These are newer than the oldest kernel headers that cukit builds with, and the same on every processor.
constexpr int kIoUringSetup = 425;
constexpr int kOpenat2 = 437;
constexpr int kFaccessat2 = 439;

constexpr int kNoArgument = -1;

struct CallShape {
  int number;
  Access access;             // for Read, the flags after the path say more
  int path = kNoArgument;    // the index of that argument
  int folder = kNoArgument;  // the index of the descriptor that a relative path starts from
  int flags = kNoArgument;   // the index of its AT_ flags
};

// A call that gives a file a new name writes that name. One that writes without a path has a count of bytes.
constexpr auto kCallShapes = std::to_array<CallShape>({
#ifdef __x86_64__
    {SYS_readlink, Access::ReadLink, 0},
    {SYS_open, Access::Read, 0},
    {SYS_creat, Access::Write, 0},
    {SYS_stat, Access::Stat, 0},
    {SYS_lstat, Access::ReadLink, 0},
    {SYS_access, Access::Stat, 0},
    {SYS_rename, Access::Write, 1},
    {SYS_link, Access::Write, 1},
    {SYS_symlink, Access::Write, 1},
    {SYS_mkdir, Access::Write, 0},
#endif
    {SYS_openat, Access::Read, 1, 0},
    {SYS_write, Access::Write},
    {SYS_newfstatat, Access::Stat, 1, 0, 3},
    {SYS_statx, Access::Stat, 1, 0, 2},
    {SYS_readlinkat, Access::ReadLink, 1, 0},
    {SYS_faccessat, Access::Stat, 1, 0},
    {kFaccessat2, Access::Stat, 1, 0},
    {SYS_execve, Access::Execute, 0},
    {SYS_pwrite64, Access::Write},
    {SYS_writev, Access::Write},
    {SYS_pwritev, Access::Write},
    {SYS_pwritev2, Access::Write},
    {SYS_renameat, Access::Write, 3, 2},
    {SYS_renameat2, Access::Write, 3, 2},
    {SYS_linkat, Access::Write, 3, 2},
    {SYS_symlinkat, Access::Write, 2, 1},
    {SYS_mkdirat, Access::Write, 1, 0},
    {SYS_truncate, Access::Write, 0},
    {SYS_sendfile, Access::Unknown},
    {SYS_copy_file_range, Access::Unknown},
    {SYS_execveat, Access::Unknown},
    {kOpenat2, Access::Unknown},
    {kIoUringSetup, Access::Unknown},
    {SYS_chdir, Access::Unknown},
    {SYS_fchdir, Access::Unknown},
    {SYS_chroot, Access::Unknown},
});

std::uint64_t bytes_to_write(pid_t thread, const SystemCall& call) {
  if (call.number == SYS_write || call.number == SYS_pwrite64) return call.arguments[2];
  std::vector<iovec> pieces(std::min<std::uint64_t>(call.arguments[2], IOV_MAX));
  const iovec ours{pieces.data(), pieces.size() * sizeof(iovec)};
  const iovec theirs{reinterpret_cast<void*>(call.arguments[1]), ours.iov_len};
  if (process_vm_readv(thread, &ours, 1, &theirs, 1, 0) < 0) throw std::runtime_error("a hidden write");
  std::uint64_t bytes = 0;
  for (const iovec& piece : pieces) bytes += piece.iov_len;
  return bytes;
}

std::optional<std::string> read_path(pid_t thread, std::uint64_t address) {
  // A read that ran into an unmapped page would fail as a whole, so none crosses a block's end.
  constexpr std::size_t kBlock = 256;
  std::string path;
  while (path.size() <= PATH_MAX) {
    std::array<char, kBlock> block;
    const std::size_t size = kBlock - address % kBlock;
    const iovec ours{block.data(), size};
    const iovec theirs{reinterpret_cast<void*>(address), size};
    if (process_vm_readv(thread, &ours, 1, &theirs, 1, 0) < 0) break;
    const std::size_t length = strnlen(block.data(), size);
    path.append(block.data(), length);
    if (length < size) return path;
    address += size;
  }
  return std::nullopt;
}

Access access_of(const CallShape& shape, const SystemCall& call) {
  if (shape.flags != kNoArgument && (call.arguments[shape.flags] & AT_SYMLINK_NOFOLLOW) != 0)
    return Access::ReadLink;
  if (shape.access != Access::Read) return shape.access;
  const std::uint64_t flags = call.arguments[shape.path + 1];
  if ((flags & O_PATH) != 0) return Access::Stat;
  if ((flags & O_ACCMODE) != O_RDONLY) return Access::Write;
  return (flags & O_DIRECTORY) != 0 ? Access::List : Access::Read;
}

}  // namespace

int filter_system_calls(std::uint32_t action, unsigned flags) {
  constexpr std::size_t kCount = kCallShapes.size();
  std::array<sock_filter, kCount + 5> program = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(SystemCall, architecture)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kOwnArchitecture, 0, kCount + 2),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(SystemCall, number)),
  }};
  for (std::size_t index = 0; index < kCount; ++index) {
    program[index + 3] =
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(kCallShapes[index].number),
                 static_cast<std::uint8_t>(kCount - index), 0);
  }
  program[kCount + 3] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  program[kCount + 4] = BPF_STMT(BPF_RET | BPF_K, action);
  const sock_fprog filter{program.size(), program.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return -1;
  // Without this flag, kernels before 5.16 slow a filtered program down against speculation attacks.
  constexpr unsigned kKeepSpeculation = 1U << 2U;
  // From Linux 5.19, this keeps a signal from failing a call that the listener has taken.
  const unsigned keep_waiting = (flags & kNewListener) != 0 ? 1U << 5U : 0;
  for (const unsigned more : {kKeepSpeculation | keep_waiting, kKeepSpeculation, 0U}) {
    const long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | more, &filter);
    if (result >= 0) return static_cast<int>(result);
  }
  return -1;
}

bool SystemCallDecoder::report(pid_t thread, const SystemCall& call, bool can_fail) {
  if (loader_addresses_.empty() && !root_counters_.is_open())
    root_counters_ = Descriptor(open(formatted("/proc/{}/io", thread).c_str(), O_RDONLY | O_CLOEXEC));
  last_bytes_asked_ = 0;
  try {
    return decode(thread, call, can_fail);
  } catch (const std::exception&) {
    monitor_.before(Access::Unknown, "");
    return true;
  }
}

bool SystemCallDecoder::decode(pid_t thread, const SystemCall& call, bool can_fail) {
  const auto* const shape = std::ranges::find(kCallShapes, call.number, &CallShape::number);
  if (call.architecture != kOwnArchitecture || shape == kCallShapes.end() || shape->access == Access::Unknown)
    throw std::runtime_error("a call that cannot be followed");
  if (shape->path == kNoArgument) {
    last_bytes_asked_ = bytes_to_write(thread, call);
    bytes_asked_ += last_bytes_asked_;
    return true;
  }
  if (call.arguments[shape->path] == 0) return true;
  std::string path = read_path(thread, call.arguments[shape->path]).value();
  if (path.empty()) return true;
  const int folder =
      shape->folder == kNoArgument ? AT_FDCWD : static_cast<int>(call.arguments[shape->folder]);
  if (folder != AT_FDCWD && !path.starts_with('/'))
    path = (fs::read_symlink(formatted("/proc/{}/fd/{}", thread, folder)) / path).string();
  if (shape->access == Access::Execute) {
    has_seen_start_ = true;
    loader_addresses_.erase(thread);
    monitor_.before(Access::Execute, path);
    return true;
  }
  const Access access = is_in_loader(thread, call.instruction) ? Access::Load : access_of(*shape, call);
  if (access == Access::Load && path.starts_with("/proc/") && path == quiet_library_path()) return true;
  if (can_fail && access == Access::Read && monitor_.finds_missing(path)) return false;
  monitor_.before(access, path);
  return true;
}

bool SystemCallDecoder::is_in_loader(pid_t thread, std::uint64_t instruction) {
  // The loader's code takes less than this, and no library is mapped just above it.
  constexpr std::uint64_t kLoaderSize = 0x30000;
  const auto [address, is_new] = loader_addresses_.try_emplace(thread, 0);
  if (is_new) {
    const std::string vector = read_file(formatted("/proc/{}/auxv", thread));
    for (std::size_t at = 0; at + sizeof(Elf64_auxv_t) <= vector.size(); at += sizeof(Elf64_auxv_t)) {
      Elf64_auxv_t entry{};
      std::memcpy(&entry, &vector[at], sizeof entry);
      if (entry.a_type == AT_BASE) address->second = entry.a_un.a_val;
    }
  }
  return address->second != 0 && instruction - address->second < kLoaderSize;
}

void SystemCallDecoder::finish() {
  if (!has_seen_start_) monitor_.before(Access::Unknown, "");
}

bool SystemCallDecoder::lost_write() const {
  std::array<char, 512> text{};
  if (pread(root_counters_.get(), text.data(), text.size() - 1, 0) <= 0) return false;
  const Strings words = split(text.data(), " \n");
  // The text starts "rchar: N wchar: N". Every program reads, so a first count of zero means that none is
  // kept.
  return words.size() > 3 && words[1] != "0" &&
         std::cmp_less(parse_integer(words[3]).value_or(0), bytes_asked_);
}

}  // namespace cukit::os
