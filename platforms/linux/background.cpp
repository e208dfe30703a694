// Processes that work on beside or after this one.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "base/files.hpp"
#include "base/text.hpp"
#include "child.hpp"
#include "process_table.hpp"

namespace cukit::os {
namespace {

void kill_users_of(const Path& folder) {
  const std::string variable = formatted("{0}TMPDIR={1}{0}", '\0', folder);
  for (const Path& entry : entries_of("/proc")) {
    const std::optional<std::int64_t> id = parse_integer(entry.filename().string());
    const std::optional<std::string> environment = id ? try_read_file(entry / "environ") : std::nullopt;
    if (environment && contains('\0' + *environment, variable))
      kill_with_descendants(static_cast<pid_t>(*id));
  }
}

void reap(pid_t id) {
  while (waitpid(id, nullptr, 0) < 0 && errno == EINTR) continue;
}

}  // namespace

void start_detached(const Command& command) {
  const pid_t middle = fork();
  if (middle > 0) reap(middle);
  if (middle != 0) return;
  if (setsid() >= 0 && fork() == 0) {
    close_descriptors(0, -1);
    for (int stream = 0; stream < 3; ++stream) open("/dev/null", O_RDWR);
    try {
      replace_process(command);
    } catch (const std::exception&) {
      _exit(1);
    }
  }
  _exit(0);
}

// The guard is a process that waits for the end of a pipe, which comes only if this one dies first.
OrphanGuard::OrphanGuard(const Path& folder) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  const Descriptor waiting_end(ends[0]);
  lifeline_ = ends[1];
  process_ = fork();
  if (process_ != 0) return;
  // Another name and group keep it out of reach of whatever kills cukit.
  prctl(PR_SET_NAME, "stage-guard");
  setpgid(0, 0);
  close_descriptors(0, waiting_end.get());
  char nothing = 0;
  while (read(waiting_end.get(), &nothing, 1) < 0) {
    if (errno != EINTR) _exit(1);
  }
  kill_users_of(folder);
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  _exit(0);
}

OrphanGuard::~OrphanGuard() {
  if (process_ > 0) kill(process_, SIGKILL);
  Descriptor(lifeline_).close();
  if (process_ > 0) reap(process_);
}

}  // namespace cukit::os
