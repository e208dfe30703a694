#include "os/files.hpp"

#include "win32.hpp"

// After windows.h.
#include <sddl.h>

#include <array>
#include <memory>

#include "base/error.hpp"
#include "base/text.hpp"

namespace cukit::os {
namespace {

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

using LocalMemory = std::unique_ptr<void, decltype(&LocalFree)>;

// Windows counts steps of 100 ns from 1601.
std::int64_t unix_nanoseconds(LARGE_INTEGER time) {
  constexpr std::int64_t kUnixEpoch = 116'444'736'000'000'000;
  return time.QuadPart == 0 ? 0 : (time.QuadPart - kUnixEpoch) * 100;
}

std::uint64_t joined(DWORD high, DWORD low) { return (std::uint64_t{high} << 32U) | low; }

// Full access for this user, the system and administrators, and nothing inherited from above.
LocalMemory private_security() {
  alignas(TOKEN_USER) std::array<std::byte, sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE> user{};
  HANDLE opened = nullptr;
  OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened);
  const Handle token(opened);
  DWORD size = 0;
  wchar_t* name = nullptr;
  PSECURITY_DESCRIPTOR security = nullptr;
  if (GetTokenInformation(token.get(), TokenUser, user.data(), static_cast<DWORD>(user.size()), &size) &&
      ConvertSidToStringSidW(reinterpret_cast<TOKEN_USER*>(user.data())->User.Sid, &name)) {
    const LocalMemory owned_name(name, LocalFree);
    const std::wstring rules =
        L"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;" + std::wstring(name) + L")";
    ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.c_str(), SDDL_REVISION_1, &security, nullptr);
  }
  return {security, LocalFree};
}

}  // namespace

std::optional<FileStamp> stamp_of(const Path& path) {
  const Handle file(CreateFileW(unlimited_path(path).c_str(), FILE_READ_ATTRIBUTES, kShareAll, nullptr,
                                OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr));
  BY_HANDLE_FILE_INFORMATION status{};
  FILE_BASIC_INFO times{};
  if (!file.is_open() || !GetFileInformationByHandle(file.get(), &status) ||
      !GetFileInformationByHandleEx(file.get(), FileBasicInfo, &times, sizeof times)) {
    return std::nullopt;
  }
  return FileStamp{.size = static_cast<std::int64_t>(joined(status.nFileSizeHigh, status.nFileSizeLow)),
                   .modified_ns = unix_nanoseconds(times.LastWriteTime),
                   .changed_ns = unix_nanoseconds(times.ChangeTime),
                   .identity = joined(status.nFileIndexHigh, status.nFileIndexLow),
                   .type = (status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? FileType::Folder
                                                                                     : FileType::Regular};
}

// Only monitored programs need links told apart, and Windows monitors none.
std::optional<FileStamp> link_stamp_of(const Path& path) { return stamp_of(path); }

bool is_executable(const Path& file) {
  const DWORD attributes = GetFileAttributesW(unlimited_path(file).c_str());
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0 &&
         has(std::array{".exe", ".com", ".bat", ".cmd"}, lower_case(file.extension().string()));
}

void touch(const Path& file) {
  std::error_code ignored;
  fs::last_write_time(file, fs::file_time_type::clock::now(), ignored);
}

std::error_code make_private_folder(const Path& folder) {
  const std::wstring name = unlimited_path(folder);
  const LocalMemory security = private_security();
  SECURITY_ATTRIBUTES attributes{sizeof attributes, security.get(), FALSE};
  if (security && CreateDirectoryW(name.c_str(), &attributes)) return {};
  return {static_cast<int>(GetLastError()), std::system_category()};
}

std::optional<FileLock> FileLock::try_acquire(const Path& file) {
  std::error_code ignored;
  fs::create_directories(file.parent_path(), ignored);
  Handle handle(CreateFileW(unlimited_path(file).c_str(), GENERIC_READ | GENERIC_WRITE, kShareAll, nullptr,
                            OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr));
  // A lock also stops others from reading, so it covers a byte far beyond any content.
  OVERLAPPED place{};
  place.OffsetHigh = MAXLONG;
  if (handle.is_open() &&
      LockFileEx(handle.get(), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place)) {
    return FileLock(reinterpret_cast<std::intptr_t>(handle.release()));
  }
  const DWORD reason = GetLastError();
  if (reason == ERROR_LOCK_VIOLATION) return std::nullopt;
  throw Error(formatted("cannot lock {}: {}", file, system_reason(reason)),
              "make that folder writable, or set CUKIT_HOME to one that is");
}

FileLock::~FileLock() {
  if (handle_ == kNone) return;
  // Closing alone frees the lock only when the system gets round to it.
  const Handle handle(reinterpret_cast<HANDLE>(handle_));
  UnlockFile(handle.get(), 0, MAXLONG, 1, 0);
}

}  // namespace cukit::os
