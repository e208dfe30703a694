// The library that cukit preloads into a watched compiler, which it spares the system calls that tell the
// recorder nothing. Every path is still seen the first time that it is used. Like pause.cpp, it is linked
// against nothing.
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstring>

// <cstdlib> would declare realpath, which this file defines. glibc's own still has this second name.
extern "C" {
char* canonicalize_file_name(const char* path) noexcept;
void free(void* block) noexcept;
}

namespace cukit::preload {
namespace {

// GCC asks for the real path of each system header that it tries, and glibc reads every link on the way each
// time. So the folders are remembered, and only the last name is looked at.
struct KnownFolder {
  const char* spelled;
  const char* real;
};

std::array<KnownFolder, 8192> known_folders;
bool is_busy;

// Null when the table is too full.
KnownFolder* slot_for(const char* folder) {
  constexpr std::size_t kMostTries = 16;
  std::uint64_t hash = 0;
  for (const char* letter = folder; *letter != '\0'; ++letter)
    hash = hash * 131 + static_cast<unsigned char>(*letter);
  for (std::size_t step = 0; step < kMostTries; ++step) {
    KnownFolder& slot = known_folders[(hash + step) % known_folders.size()];
    if (slot.spelled == nullptr || strcmp(slot.spelled, folder) == 0) return &slot;
  }
  return nullptr;
}

bool resolve_in_glibc(const char* path, char* result) {
  char* const real = canonicalize_file_name(path);
  if (real == nullptr) return false;
  const bool fits = strlen(real) < PATH_MAX;
  if (fits) memcpy(result, real, strlen(real) + 1);
  free(real);
  if (!fits) errno = ENAMETOOLONG;
  return fits;
}

bool resolve(char* path, char* result);

// Only folders that exist are remembered, since a program may make one that it did not find.
bool resolve_folder(char* folder, char* result) {
  if (const KnownFolder* const slot = slot_for(folder); slot != nullptr && slot->real != nullptr) {
    memcpy(result, slot->real, strlen(slot->real) + 1);
    return true;
  }
  if (!resolve(folder, result)) return false;
  if (KnownFolder* const slot = slot_for(folder)) *slot = {strdup(folder), strdup(result)};
  return true;
}

// All but a plain name in a folder is left to glibc.
bool resolve(char* path, char* result) {
  char* const slash = strrchr(path, '/');
  if (slash == path || slash[1] == '\0' || slash[1] == '.') return resolve_in_glibc(path, result);
  *slash = '\0';
  const bool has_folder = resolve_folder(path, result);
  *slash = '/';
  if (!has_folder) return false;
  const std::size_t length = result[1] == '\0' ? 0 : strlen(result);
  if (length + strlen(slash) >= PATH_MAX) return resolve_in_glibc(path, result);
  memcpy(result + length, slash, strlen(slash) + 1);
  if (char target = 0; readlink(result, &target, 1) < 0 && (errno == EINVAL || errno == ENOENT))
    return errno == EINVAL;
  return resolve_in_glibc(path, result);
}

}  // namespace
}  // namespace cukit::preload

#pragma GCC visibility push(default)
extern "C" {

char* realpath(const char* path, char* buffer) {
  using namespace cukit::preload;
  if (path == nullptr) return canonicalize_file_name(path);
  std::array<char, PATH_MAX> own_buffer;
  char* const result = buffer == nullptr ? own_buffer.data() : buffer;
  bool is_found = false;
  // A relative path depends on the working folder, and a second thread does without the table.
  if (path[0] != '/' || strlen(path) >= PATH_MAX || __atomic_test_and_set(&is_busy, __ATOMIC_ACQUIRE)) {
    is_found = resolve_in_glibc(path, result);
  } else {
    std::array<char, PATH_MAX> copy;
    memcpy(copy.data(), path, strlen(path) + 1);
    is_found = resolve(copy.data(), result);
    __atomic_clear(&is_busy, __ATOMIC_RELEASE);
  }
  if (!is_found) return nullptr;
  return buffer == nullptr ? strdup(result) : buffer;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): this is glibc's name
char* __realpath_chk(const char* path, char* buffer, std::size_t /*size*/) { return realpath(path, buffer); }

// glibc asks about an open file with a call that can also take a path, and so stops for the recorder.
int fstat(int descriptor, void* status) { return static_cast<int>(syscall(SYS_fstat, descriptor, status)); }
}
#pragma GCC visibility pop
