// The library that `cukit exec` preloads, so that a fixed path such as /usr/local/cuda leads to the profile's
// toolkit without root or a namespace. Only reading and running are redirected. Like the pausing library, it
// calls only what every glibc exports.
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstring>
#include <string_view>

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

// The whole entry, as "NAME=value". A shell replaces getenv with one of its own, which is not safe here.
const char* entry_of(const char* name, const char* const* entries) {
  const std::size_t length = strlen(name);
  for (; entries != nullptr && *entries != nullptr; ++entries) {
    if (strncmp(*entries, name, length) == 0 && (*entries)[length] == '=') return *entries;
  }
  return nullptr;
}

const char* value_of(const char* name, const char* const* entries = environ) {
  const char* const entry = entry_of(name, entries);
  return entry != nullptr ? entry + strlen(name) + 1 : "";
}

// The two entries that brought this library here, as the program got them.
std::array<const char*, 3> inherited;

[[gnu::constructor]] void keep_inherited(int /*count*/, char** /*arguments*/, char** entries) {
  inherited = {entry_of(os::kRedirectVariable, entries), entry_of("LD_PRELOAD", entries), nullptr};
}

// A program that clears its own environment, as `env -i` does, is still redirected. An empty value ends that.
const char* const* own_entries() {
  return entry_of(os::kRedirectVariable, environ) != nullptr ? environ : inherited.data();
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
  for (const char* from = value_of(os::kRedirectVariable, own_entries()); *from != '\0';) {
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

// Writes an LD_PRELOAD entry with the libraries that `entries` name, and then this one.
bool with_this_library(PathBuffer& buffer, const char* const* entries) {
  const char* const list = value_of("LD_PRELOAD", own_entries());
  const char* start = strstr(list, os::kRedirectLibraryPrefix);
  const char* const theirs = value_of("LD_PRELOAD", entries);
  if (start == nullptr || strlen(theirs) + strlen(list) + 16 > buffer.size()) return false;
  while (start != list && start[-1] != ':' && start[-1] != ' ') --start;
  char* const end = stpcpy(stpcpy(stpcpy(buffer.data(), "LD_PRELOAD="), theirs), *theirs != '\0' ? ":" : "");
  *static_cast<char*>(mempcpy(end, start, strcspn(start, ": "))) = '\0';
  return true;
}

// SCons and others give their commands a bare environment, where the fixed path would be another toolkit. So
// a program that has the redirection passes it on. The copy is on the stack, since this may follow a vfork.
Word start_program(const char* name, Function& known, Use use, std::size_t index, std::size_t environment,
                   Words words) {
  const auto* const given = reinterpret_cast<const char* const*>(words[environment]);
  const char* const redirects = entry_of(os::kRedirectVariable, own_entries());
  PathBuffer preload;
  if (redirects == nullptr || entry_of(os::kRedirectVariable, given) != nullptr ||
      !with_this_library(preload, given))
    return call(name, known, use, index, words);
  std::size_t count = 0;
  while (given != nullptr && given[count] != nullptr) ++count;
  auto** const entries = static_cast<const char**>(alloca((count + 3) * sizeof(char*)));
  const char** next = entries;
  const char* const replaced = entry_of("LD_PRELOAD", given);
  for (std::size_t at = 0; at < count; ++at) {
    if (given[at] != replaced) *next++ = given[at];
  }
  for (const char* const entry : {redirects, static_cast<const char*>(preload.data()), {}}) *next++ = entry;
  words[environment] = reinterpret_cast<Word>(entries);
  return call(name, known, use, index, words);
}

// A static program, such as one written in Go, starts the other toolkit's tool past this library. That tool
// loads the library, and so can still give way to the profile's.
[[gnu::constructor]] void give_way(int /*count*/, char** arguments, char** entries) {
  const char* const program = text_of(static_cast<Word>(getauxval(AT_EXECFN)));
  // A script's interpreter opens the script by its path, and so is redirected anyway.
  if (!may_be_fixed(program) || arguments[0] == nullptr ||
      (arguments[1] != nullptr && strcmp(arguments[1], program) == 0))
    return;
  PathBuffer buffer;
  // Where only nvcc is redirected, it is the profile's own, and cukit is the one who starts it.
  const char* const slash = strrchr(program, '/');
  PathBuffer folder;
  if (!join(folder, program, slash, "", "") || redirected(folder.data(), buffer) == folder.data()) return;
  arguments[0] = const_cast<char*>(redirected(program, buffer));
  syscall(SYS_execve, arguments[0], arguments, entries);
  constexpr std::string_view kMessage =
      "cukit: the profile's toolkit lacks this program of /usr/local/cuda\n";
  syscall(SYS_write, STDERR_FILENO, kMessage.data(), kMessage.size());
  syscall(SYS_exit_group, 127);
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

// `environment` says which argument is the new program's.
#define CUKIT_REDIRECT_START(name, use, index, environment)                                               \
  [[gnu::visibility("default")]] Word redirect_##name(Word, Word, Word, Word, Word, Word) __asm__(#name); \
  Word redirect_##name(Word a, Word b, Word c, Word d, Word e, Word f) {                                  \
    static Function next = nullptr;                                                                       \
    return start_program(#name, next, Use::use, index, environment, {a, b, c, d, e, f});                  \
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
CUKIT_REDIRECT(fstatat, Look, 1)
CUKIT_REDIRECT(fstatat64, Look, 1)
CUKIT_REDIRECT(statx, Look, 1)
CUKIT_REDIRECT(faccessat, Look, 1)
CUKIT_REDIRECT(__xstat, Look, 1)
CUKIT_REDIRECT(__xstat64, Look, 1)
CUKIT_REDIRECT(__lxstat, Look, 1)
CUKIT_REDIRECT(__lxstat64, Look, 1)
CUKIT_REDIRECT(__fxstatat, Look, 2)
CUKIT_REDIRECT(__fxstatat64, Look, 2)
CUKIT_REDIRECT_START(execve, Look, 0, 2)
CUKIT_REDIRECT_START(execvpe, Search, 0, 2)
CUKIT_REDIRECT_START(posix_spawn, Look, 1, 5)
CUKIT_REDIRECT_START(posix_spawnp, Search, 1, 5)

[[gnu::visibility("default")]] Word redirect_execv(Word path, Word arguments) __asm__("execv");
Word redirect_execv(Word path, Word arguments) {
  return redirect_execve(path, arguments, reinterpret_cast<Word>(environ), 0, 0, 0);
}

[[gnu::visibility("default")]] Word redirect_execvp(Word program, Word arguments) __asm__("execvp");
Word redirect_execvp(Word program, Word arguments) {
  return redirect_execvpe(program, arguments, reinterpret_cast<Word>(environ), 0, 0, 0);
}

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
