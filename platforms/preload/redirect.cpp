// The library that `cukit exec` preloads, so that a fixed path such as /usr/local/cuda leads to the profile's
// toolkit without root or a namespace. Only reading and running are redirected. Like the pausing library, it
// calls only what every glibc exports.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstring>

#include "../../src/os/redirect.hpp"

namespace cukit::preload {
namespace {

// Every function here takes at most six integers or pointers, which both processors pass in registers. So one
// signature serves them all, those with a variable number of arguments too.
using Word = std::intptr_t;
using Words = std::array<Word, 6>;
using Function = Word (*)(Word, Word, Word, Word, Word, Word);
using PathBuffer = std::array<char, PATH_MAX>;

enum class Use { Look, Open, OpenStream, Search };

const char* text_of(Word word) { return reinterpret_cast<const char*>(word); }

// A shell replaces getenv with one of its own, which is not safe here.
const char* value_of(const char* name) {
  const std::size_t length = strlen(name);
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=') return *entry + length + 1;
  }
  return "";
}

// Returns what follows the folder in the path, or null if the path is elsewhere.
const char* below(const char* path, const char* folder, const char* folder_end) {
  for (; folder != folder_end; ++folder, ++path) {
    if (*path != *folder) return nullptr;
    while (path[0] == '/' && path[1] == '/') ++path;
  }
  return *path == '\0' || *path == '/' ? path : nullptr;
}

bool join(PathBuffer& buffer, const char* start, const char* start_end, const char* separator,
          const char* rest) {
  const auto length = static_cast<std::size_t>(start_end - start);
  if (length + strlen(separator) + strlen(rest) >= buffer.size()) return false;
  memcpy(buffer.data(), start, length);
  stpcpy(stpcpy(buffer.data() + length, separator), rest);
  return true;
}

bool may_be_fixed(const char* path) {
  return path != nullptr && (strncmp(path, "/usr/local/cuda", 15) == 0 || strncmp(path, "/opt/cuda", 9) == 0);
}

const char* redirected(const char* path, PathBuffer& buffer) {
  if (!may_be_fixed(path)) return path;
  for (const char* from = value_of(os::kRedirectVariable); *from != '\0';) {
    const char* const from_end = strchr(from, '\n');
    const char* const to_end = from_end != nullptr ? strchr(from_end + 1, '\n') : nullptr;
    if (to_end == nullptr) break;
    if (const char* const rest = below(path, from, from_end))
      return join(buffer, from_end + 1, to_end, "", rest) ? buffer.data() : path;
    from = to_end + 1;
  }
  return path;
}

// glibc would search PATH past this library, and so could start another toolkit's nvcc.
const char* searched(const char* program, PathBuffer& buffer) {
  if (strchr(program, '/') != nullptr) return redirected(program, buffer);
  const char* folder = value_of("PATH");
  if (strstr(folder, "/cuda") == nullptr) return program;
  for (PathBuffer candidate; *folder != '\0';) {
    const char* const end = strchrnul(folder, ':');
    if (end == folder || !join(candidate, folder, end, "/", program)) break;
    const char* const file = redirected(candidate.data(), buffer);
    if (syscall(SYS_faccessat, AT_FDCWD, file, X_OK) == 0) return file == buffer.data() ? file : program;
    folder = *end == ':' ? end + 1 : end;
  }
  return program;
}

// Before glibc 2.36 a plain search finds a function's oldest version, and since 2.33 some have no default.
Function next_function(const char* name) {
  void* found = strcmp(name, "realpath") == 0           ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3")
                : strncmp(name, "posix_spawn", 11) == 0 ? dlvsym(RTLD_NEXT, name, "GLIBC_2.15")
                                                        : nullptr;
  if (found == nullptr) found = dlsym(RTLD_NEXT, name);
  for (const char* version : {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"}) {
    if (found == nullptr) found = dlvsym(RTLD_NEXT, name, version);
  }
  return reinterpret_cast<Function>(found);
}

// This is apart so that other calls do not pay for the buffer, on a thread whose stack may be small.
[[gnu::noinline]] Word call_redirected(Function next, Use use, std::size_t index, Words words) {
  PathBuffer buffer;
  const char* const path = text_of(words[index]);
  const bool writes = (use == Use::Open && (words[index + 1] & (O_ACCMODE | O_CREAT)) != O_RDONLY) ||
                      (use == Use::OpenStream && strpbrk(text_of(words[index + 1]), "wa+") != nullptr);
  if (!writes)
    words[index] =
        reinterpret_cast<Word>(use == Use::Search ? searched(path, buffer) : redirected(path, buffer));
  return next(words[0], words[1], words[2], words[3], words[4], words[5]);
}

Word call(const char* name, Function& known, Use use, std::size_t index, const Words& words) {
  Function next = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (next == nullptr) __atomic_store_n(&known, next = next_function(name), __ATOMIC_RELAXED);
  if (next == nullptr) {
    errno = ENOSYS;
    return -1;
  }
  if (use == Use::Search || may_be_fixed(text_of(words[index])))
    return call_redirected(next, use, index, words);
  return next(words[0], words[1], words[2], words[3], words[4], words[5]);
}

Word read_link(Word folder, Word path, Word target, Word size, Word /*unused*/, Word /*unused*/) {
  return syscall(SYS_readlinkat, folder, path, target, size);
}

}  // namespace

// `index` says which argument is the path.
#define CUKIT_REDIRECT(name, use, index)                                                                  \
  [[gnu::visibility("default")]] Word redirect_##name(Word, Word, Word, Word, Word, Word) __asm__(#name); \
  Word redirect_##name(Word a, Word b, Word c, Word d, Word e, Word f) {                                  \
    static Function next = nullptr;                                                                       \
    return call(#name, next, Use::use, index, {a, b, c, d, e, f});                                        \
  }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): these are glibc's names
CUKIT_REDIRECT(open, Open, 0)
CUKIT_REDIRECT(open64, Open, 0)
CUKIT_REDIRECT(__open_2, Open, 0)
CUKIT_REDIRECT(__open64_2, Open, 0)
CUKIT_REDIRECT(openat, Open, 1)
CUKIT_REDIRECT(openat64, Open, 1)
CUKIT_REDIRECT(__openat_2, Open, 1)
CUKIT_REDIRECT(__openat64_2, Open, 1)
CUKIT_REDIRECT(fopen, OpenStream, 0)
CUKIT_REDIRECT(fopen64, OpenStream, 0)
CUKIT_REDIRECT(stat, Look, 0)
CUKIT_REDIRECT(stat64, Look, 0)
CUKIT_REDIRECT(lstat, Look, 0)
CUKIT_REDIRECT(lstat64, Look, 0)
CUKIT_REDIRECT(access, Look, 0)
CUKIT_REDIRECT(eaccess, Look, 0)
CUKIT_REDIRECT(euidaccess, Look, 0)
CUKIT_REDIRECT(opendir, Look, 0)
CUKIT_REDIRECT(scandir, Look, 0)
CUKIT_REDIRECT(scandir64, Look, 0)
CUKIT_REDIRECT(chdir, Look, 0)
CUKIT_REDIRECT(realpath, Look, 0)
CUKIT_REDIRECT(__realpath_chk, Look, 0)
CUKIT_REDIRECT(canonicalize_file_name, Look, 0)
CUKIT_REDIRECT(getxattr, Look, 0)
CUKIT_REDIRECT(lgetxattr, Look, 0)
CUKIT_REDIRECT(execv, Look, 0)
CUKIT_REDIRECT(execve, Look, 0)
CUKIT_REDIRECT(fstatat, Look, 1)
CUKIT_REDIRECT(fstatat64, Look, 1)
CUKIT_REDIRECT(statx, Look, 1)
CUKIT_REDIRECT(faccessat, Look, 1)
CUKIT_REDIRECT(__xstat, Look, 1)
CUKIT_REDIRECT(__xstat64, Look, 1)
CUKIT_REDIRECT(__lxstat, Look, 1)
CUKIT_REDIRECT(__lxstat64, Look, 1)
CUKIT_REDIRECT(posix_spawn, Look, 1)
CUKIT_REDIRECT(__fxstatat, Look, 2)
CUKIT_REDIRECT(__fxstatat64, Look, 2)
CUKIT_REDIRECT(execvp, Search, 0)
CUKIT_REDIRECT(execvpe, Search, 0)
CUKIT_REDIRECT(posix_spawnp, Search, 1)

// An allocator may read a link while it starts, when a search for the next function would need it.
[[gnu::visibility("default")]] Word redirect_readlink(Word path, Word target, Word size) __asm__("readlink");
Word redirect_readlink(Word path, Word target, Word size) {
  Function next = read_link;
  return call("", next, Use::Look, 1, {AT_FDCWD, path, target, size});
}

// AddressSanitizer would refuse to start a program whose first library is another.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace cukit::preload
