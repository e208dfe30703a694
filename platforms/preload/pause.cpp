// The library that cukit preloads into a resident; os/resident.hpp describes its folder. It is linked against
// nothing and calls only what every glibc exports, so it loads into any tool. Whatever goes wrong ends the
// process, and the compile then runs the tool afresh.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "protocol.hpp"

namespace cukit::preload {
namespace {

using Name = std::array<char, PATH_MAX>;

// GCC reads a file whole, and looks at a line only when it gets there, so what follows can still be changed.
struct Source {
  int descriptor;
  bool is_opened;
  char* end;
};

constexpr int kMostSources = 32;
constexpr int kMostDescriptors = 64;

std::array<Source, kMostSources> sources;
Source* source_to_read;
Name working_folder;
FILE* input;
FILE* last_stream;
bool is_resumed;

void require(bool condition) {
  if (!condition) kill(getpid(), SIGKILL);
}

int open_file(const char* path, int flags, mode_t mode = 0666) {
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
}

Name in_folder(const char* start, const char* rest) {
  Name name;
  require(snprintf(name.data(), name.size(), "%s/%s%s", getenv(kFolderVariable), start, rest) < PATH_MAX);
  return name;
}

Name numbered(const char* start, int number) {
  Name name;
  snprintf(name.data(), name.size(), "%s%d", start, number);
  return name;
}

// The file's name if it lies in head/, and otherwise null.
const char* name_in_head(int descriptor, Name& path) {
  const ssize_t size = readlink(numbered("/proc/self/fd/", descriptor).data(), path.data(), path.size() - 1);
  path[size < 0 ? 0 : size] = '\0';
  const Name head = in_folder("head/", "");
  const std::size_t length = strlen(head.data());
  return strncmp(path.data(), head.data(), length) == 0 ? &path[length] : nullptr;
}

// Forks would otherwise share each file's position. An output starts empty; the compile adds its head.
void reopen_files() {
  for (int descriptor = STDERR_FILENO + 1; descriptor < kMostDescriptors; ++descriptor) {
    const int flags = fcntl(descriptor, F_GETFL);
    if (flags < 0) continue;
    Name path;
    const char* const name = name_in_head(descriptor, path);
    const bool is_input = (flags & O_ACCMODE) == O_RDONLY;
    require(is_input || name != nullptr);
    const int fresh = open_file(name != nullptr ? in_folder("work/", name).data() : path.data(),
                                is_input ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC);
    require(fresh >= 0 && (!is_input || lseek(fresh, lseek(descriptor, 0, SEEK_CUR), SEEK_SET) >= 0));
    require(dup2(fresh, descriptor) == descriptor);
    close(fresh);
  }
}

void replace_rests() {
  for (int index = 0; index < kMostSources && sources[index].is_opened; ++index) {
    const int rest = open_file(in_folder(numbered("rest", index).data(), "").data(), O_RDONLY);
    const off_t size = lseek(rest, 0, SEEK_END);
    require(size > 0 && sources[index].end != nullptr);
    require(pread(rest, sources[index].end - size, size, 0) == size);
    close(rest);
  }
}

void report(const Report& report) {
  require(send(STDIN_FILENO, &report, sizeof report, MSG_NOSIGNAL) == sizeof report);
}

void leave_working_folder(int /*signal*/) { require(chdir("/") == 0); }

void resume() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  is_resumed = true;
  // A socket cannot be opened, so a source that includes /dev/stdin fails here, and is compiled afresh.
  const int nothing = socket(AF_UNIX, SOCK_STREAM, 0);
  require(dup2(nothing, STDIN_FILENO) == STDIN_FILENO && chdir(working_folder.data()) == 0);
  close(nothing);
  reopen_files();
  replace_rests();
  [[maybe_unused]] const int seen = access(kResumePath, F_OK);
}

// Returns only in a fork.
void pause_and_serve() {
  require(fflush(nullptr) == 0);
  [[maybe_unused]] const int seen = access(kPausePath, F_OK);
  require(getcwd(working_folder.data(), working_folder.size()) != nullptr);
  leave_working_folder(0);
  // GCC's driver waits for this process, and must not hold the user's folder either. A keeper ignores this.
  kill(getppid(), SIGUSR1);
  report({Report::Event::Paused, getpid(), 0});
  for (char request = 0; recv(STDIN_FILENO, &request, 1, 0) == 1;) {
    const pid_t child = fork();
    if (child == 0) return resume();
    require(child > 0);
    report({Report::Event::Forked, child, 0});
    int status = 0;
    rusage usage{};
    require(wait4(child, &status, 0, &usage) == child);
    report({Report::Event::Ended, status, usage.ru_maxrss * 1024});
  }
  require(false);
}

// The tool opens its input a second time to quote a line, and only the first stream pauses.
void look_for_input(FILE* stream) {
  last_stream = stream;
  Name path;
  const char* const wanted = getenv(kInputVariable);
  const char* const name = wanted != nullptr ? name_in_head(fileno(stream), path) : nullptr;
  if (name != nullptr && strcmp(name, wanted) == 0) input = stream;
}

int next_character(FILE* stream) {
  if (input == nullptr && stream != last_stream) look_for_input(stream);
  const int character = getc_unlocked(stream);
  if (character != EOF || stream != input || is_resumed) return character;
  pause_and_serve();
  clearerr(stream);
  return getc_unlocked(stream);
}

int index_of_source(const char* path) {
  const std::size_t length = strlen(path);
  const char* line = getenv(kSourcesVariable);
  for (int index = 0; line != nullptr && *line != '\0' && index < kMostSources; ++index) {
    if (strncmp(line, path, length) == 0 && line[length] == '\n') return index;
    line = strchr(line, '\n') + 1;
  }
  return -1;
}

int open_or_pause(const char* path, int flags, va_list more) {
  if (!is_resumed && strcmp(path, kPausePath) == 0) {
    pause_and_serve();
    errno = ENOENT;
    return -1;
  }
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const int descriptor = open_file(path, flags, has_mode ? va_arg(more, mode_t) : 0);
  const int index = descriptor < 0 || is_resumed ? -1 : index_of_source(path);
  if (index < 0 || sources[index].is_opened) return descriptor;
  close(descriptor);
  source_to_read = &sources[index];
  *source_to_read = {open_file(in_folder(numbered("source", index).data(), "").data(), flags), true, nullptr};
  return source_to_read->descriptor;
}

ssize_t read_and_note(int descriptor, void* buffer, std::size_t size) {
  const ssize_t count = syscall(SYS_read, descriptor, buffer, size);
  if (source_to_read != nullptr && source_to_read->descriptor == descriptor) {
    require(count == lseek(descriptor, 0, SEEK_END));
    source_to_read->end = static_cast<char*>(buffer) + count;
    source_to_read = nullptr;
  }
  return count;
}

[[gnu::constructor]] void prepare() { signal(SIGUSR1, leave_working_folder); }

}  // namespace

// These take the place of glibc's functions. They get their names from labels, since its headers already
// declare them, differently in each release.
#pragma GCC visibility push(default)
int hooked_getc(FILE* stream) asm("getc");
int hooked_io_getc(FILE* stream) asm("_IO_getc");
int hooked_open(const char* path, int flags, ...) asm("open");
// NOLINTNEXTLINE(modernize-avoid-variadic-functions): as open is
int hooked_open64(const char* path, int flags, ...) asm("open64") __attribute__((alias("open")));
ssize_t hooked_read(int descriptor, void* buffer, std::size_t size) asm("read");
ssize_t hooked_fortified_read(int descriptor, void* buffer, std::size_t size) asm("__read_chk")
    __attribute__((alias("read")));
int hooked_isatty(int descriptor) asm("isatty");
#pragma GCC visibility pop

int hooked_getc(FILE* stream) { return next_character(stream); }
int hooked_io_getc(FILE* stream) { return next_character(stream); }

int hooked_open(const char* path, int flags, ...) {  // NOLINT(modernize-avoid-variadic-functions): as open is
  va_list more;
  va_start(more, flags);
  const int descriptor = open_or_pause(path, flags, more);
  va_end(more);
  return descriptor;
}

ssize_t hooked_read(int descriptor, void* buffer, std::size_t size) {
  return read_and_note(descriptor, buffer, size);
}

int hooked_isatty(int descriptor) {
  errno = ENOTTY;
  return descriptor == STDERR_FILENO && getenv(kTerminalVariable) != nullptr ? 1 : 0;
}

}  // namespace cukit::preload
