#include "os/disk.hpp"

#include "win32.hpp"

// After windows.h.
#include <winioctl.h>

#include <array>

#include "base/files.hpp"

namespace cukit::os {
namespace {

std::error_code last_error() { return {static_cast<int>(GetLastError()), std::system_category()}; }

// Lays out a REPARSE_DATA_BUFFER for a mount point, which only the driver kit declares. Sizes count bytes.
std::wstring junction_data(const Path& target) {
  const std::wstring shown = fs::absolute(target).make_preferred().native();
  const std::wstring real = LR"(\??\)" + shown;
  const auto bytes = [](std::size_t letters) { return static_cast<wchar_t>(letters * sizeof(wchar_t)); };
  const std::wstring names = real + L'\0' + shown + L'\0';
  const std::wstring header = {static_cast<wchar_t>(LOWORD(IO_REPARSE_TAG_MOUNT_POINT)),
                               static_cast<wchar_t>(HIWORD(IO_REPARSE_TAG_MOUNT_POINT)),
                               bytes(names.size() + 4),
                               L'\0',
                               L'\0',
                               bytes(real.size()),
                               bytes(real.size() + 1),
                               bytes(shown.size())};
  return header + names;
}

}  // namespace

void rename(const Path& from, const Path& to, std::error_code& problem) {
  constexpr DWORD kLastPauseMs = 4096;
  for (DWORD pause = 4;; pause *= 2) {
    problem.clear();
    if (MoveFileExW(unlimited_path(from).c_str(), unlimited_path(to).c_str(), MOVEFILE_REPLACE_EXISTING))
      return;
    problem = last_error();
    // A folder that is in the way also gives "access denied", and waiting does not cure that.
    const bool is_held = problem.value() == ERROR_SHARING_VIOLATION ||
                         problem.value() == ERROR_LOCK_VIOLATION ||
                         (problem.value() == ERROR_ACCESS_DENIED && !is_folder(to));
    if (!is_held || pause > kLastPauseMs || WaitForSingleObject(interrupt_event(), pause) != WAIT_TIMEOUT)
      return;
  }
}

bool exchange(const Path& /*one*/, const Path& /*other*/) { return false; }

std::error_code copy_with_time(const Path& from, const Path& to) {
  return CopyFileW(unlimited_path(from).c_str(), unlimited_path(to).c_str(), TRUE) ? std::error_code()
                                                                                   : last_error();
}

std::error_code link_folder(const Path& link, const Path& target) {
  const std::wstring name = unlimited_path(link);
  if (!CreateDirectoryW(name.c_str(), nullptr)) return last_error();
  Handle folder(CreateFileW(name.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                            FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT, nullptr));
  std::wstring data = junction_data(target);
  DWORD unused = 0;
  if (DeviceIoControl(folder.get(), FSCTL_SET_REPARSE_POINT, data.data(),
                      static_cast<DWORD>(data.size() * sizeof(wchar_t)), nullptr, 0, &unused, nullptr)) {
    return {};
  }
  const std::error_code problem = last_error();
  folder.close();
  RemoveDirectoryW(name.c_str());
  return problem;
}

bool stamps_every_change(const Path& folder) {
  std::wstring volume(32'768, L'\0');
  std::array<wchar_t, MAX_PATH + 1> format{};
  if (!GetVolumePathNameW(folder.c_str(), volume.data(), static_cast<DWORD>(volume.size())) ||
      GetDriveTypeW(volume.c_str()) == DRIVE_REMOTE ||
      !GetVolumeInformationW(volume.c_str(), nullptr, 0, nullptr, nullptr, nullptr, format.data(),
                             static_cast<DWORD>(format.size()))) {
    return false;
  }
  return std::wstring_view(format.data()) == L"NTFS" || std::wstring_view(format.data()) == L"ReFS";
}

}  // namespace cukit::os
