// The keeper's side of a resident.
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <mutex>

#include "../preload/protocol.hpp"
#include "base/files.hpp"
#include "child.hpp"
#include "os/resident.hpp"
#include "os/system.hpp"
#include "process_table.hpp"
#include "resident_socket.hpp"

namespace cukit::os {

std::string_view pause_library();

namespace {

using preload::Report;

constexpr const char* kKeeperName = "cukit-keeper";

static_assert(std::string_view(kPauseFile) == preload::kPausePath);

bool tell(int compile, const KeeperMessage& message, const std::string& path = {}) {
  const std::string packet = std::string(reinterpret_cast<const char*>(&message), sizeof message) + path;
  return send(compile, packet.data(), packet.size(), MSG_NOSIGNAL) > 0;
}

// Passes the tool's use of files on to the compile that is being served, and waits until that has looked.
class Relay final : public FileMonitor {
 public:
  explicit Relay(std::string library) : library_(std::move(library)) {}

  void before(Access access, const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    if (path == preload::kPausePath || path == preload::kResumePath) {
      is_on_ = path == preload::kResumePath;
      was_seen_ = true;
    } else if (is_on_ && path != library_ && tell(compile_.get(), {.access = access}, path)) {
      await_answer();
    }
  }

  void tell_progress() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock) tell(compile_.get(), {.kind = KeeperMessage::Kind::Progress});
  }

  int compile() const { return compile_.get(); }
  void serve(Descriptor compile) {
    const std::scoped_lock lock(mutex_);
    compile_ = std::move(compile);
  }
  void finish(int status, std::int64_t peak_memory) {
    const std::scoped_lock lock(mutex_);
    is_on_ = false;
    // A run that did not show its own pause or resumption counts as a killed one.
    if (!std::exchange(was_seen_, false)) status = SIGKILL;
    tell(compile_.get(), {.kind = KeeperMessage::Kind::End, .status = status, .peak_memory = peak_memory});
    compile_.close();
  }

 private:
  // A suspended compile loses its connection, which ends its fork.
  void await_answer() const {
    constexpr int kPatienceMs = 5000;
    pollfd answer{compile_.get(), POLLIN, 0};
    char byte = 0;
    if (poll(&answer, 1, kPatienceMs) <= 0 || recv(compile_.get(), &byte, 1, 0) < 0)
      shutdown(compile_.get(), SHUT_RDWR);
  }

  std::string library_;
  std::mutex mutex_;
  Descriptor compile_{STDIN_FILENO};
  bool is_on_ = true;
  bool was_seen_ = false;
};

Command with_library(const Path& folder, const PausedJob& job, const std::string& library) {
  Command command = job.command;
  EnvironmentChanges& variables = command.environment;
  variables["LD_PRELOAD"] = library + " " + variable("LD_PRELOAD").value_or("");
  variables[preload::kFolderVariable] = folder.string();
  if (!job.input.empty()) variables[preload::kInputVariable] = job.input;
  if (!job.sources.empty()) variables[preload::kSourcesVariable] = join(job.sources, "\n") + "\n";
  if (job.stderr_as_terminal) variables[preload::kTerminalVariable] = "1";
  return command;
}

void set_own(std::string_view setting, std::string_view value) {
  const Descriptor file(open(formatted("/proc/self/{}", setting).c_str(), O_WRONLY | O_CLOEXEC));
  std::ignore = ::write(file.get(), value.data(), value.size());
}

std::int64_t resident_bytes(pid_t id) {
  const Strings pages = split(try_read_file(formatted("/proc/{}/statm", id)).value_or(""), " ");
  return pages.size() > 1 ? parse_integer(pages[1]).value_or(0) * sysconf(_SC_PAGESIZE) : 0;
}

struct ToolState {
  pid_t started = 0;
  bool is_paused = false;
  pid_t running = 0;  // the fork that serves a compile
  std::int64_t processor_time = 0;
};

bool has_progressed(ToolState& state) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(state.is_paused ? state.running : state.started, &clock) != 0 ||
      clock_gettime(clock, &time) != 0)
    return false;
  const std::int64_t now = time.tv_sec * 1'000'000'000 + time.tv_nsec;
  return std::exchange(state.processor_time, now) != now;
}

// Returns false if the tool is gone or of no use.
bool take_report(const Descriptor& tool, Relay& relay, ToolState& state) {
  Report report{};
  if (recv(tool.get(), &report, sizeof report, 0) != sizeof report) return false;
  state.running = report.event == Report::Event::Forked ? report.value : 0;
  if (report.event == Report::Event::Ended) relay.finish(report.value, report.peak_memory);
  if (report.event != Report::Event::Paused) return true;
  // A fork has none of the other threads.
  if (entries_of(formatted("/proc/{}/task", report.value)).size() != 1) return false;
  state.is_paused = true;
  relay.finish(0, resident_bytes(report.value));
  return true;
}

// Returns when the tool is gone or of no use, or on a stop.
void serve_compiles(const Descriptor& listener, const Descriptor& tool, Relay& relay, const Descriptor& stop,
                    ToolState state) {
  constexpr int kProgressMs = 500;
  while (true) {
    const bool can_cancel = !state.is_paused || state.running != 0;
    std::array<pollfd, 4> events = {{{stop.get(), POLLIN, 0},
                                     {tool.get(), POLLIN, 0},
                                     {can_cancel ? relay.compile() : -1, POLLRDHUP, 0},
                                     {relay.compile() < 0 ? listener.get() : -1, POLLIN, 0}}};
    const int ready = poll(events.data(), events.size(), can_cancel ? kProgressMs : -1);
    if ((ready < 0 && errno != EINTR) || events[0].revents != 0) return;
    if (ready == 0 && has_progressed(state)) relay.tell_progress();
    if (events[1].revents != 0) {
      if (!take_report(tool, relay, state)) return;
    } else if (events[2].revents != 0) {
      if (!state.is_paused) return;
      kill(std::exchange(state.running, 0), SIGKILL);
    } else if (events[3].revents != 0) {
      relay.serve(Descriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)));
      if (relay.compile() >= 0) send_byte(tool.get());
    }
  }
}

}  // namespace

void become_keeper() {
  if (fork() != 0) _exit(0);
  setsid();
  prctl(PR_SET_NAME, kKeeperName);
  close_descriptors(STDERR_FILENO + 1, interrupt_descriptor());
  for (const int number : {SIGHUP, SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
  std::signal(SIGUSR1, SIG_IGN);
  // When memory runs out faster than a keeper notices, the kernel takes residents first.
  set_own("oom_score_adj", "1000");
  proven_tracing();
}

bool is_awaited() {
  // Any other child shows that the adopter has more to wait for, so the search is repeated only when that
  // ends.
  static pid_t other_child = 0;
  if (other_child != 0 && kill(other_child, 0) == 0) return false;
  const pid_t adopter = getppid();
  for (const pid_t child : children_of(adopter)) {
    if (name_of_process(child) == kKeeperName) continue;
    other_child = child;
    return false;
  }
  // The first process of a container often just sleeps, while people work beside it.
  return adopter != 1 || try_read_file("/proc/1/wchan") == "do_wait";
}

void keep_paused(const Path& folder, const PausedJob& job, const std::stop_token& stop) {
  // A file in memory loads even where the disk allows no programs.
  const Descriptor library(memfd_create("cukit-pause", MFD_CLOEXEC));
  const std::string_view bytes = pause_library();
  const std::string library_path = formatted("/proc/{}/fd/{}", getpid(), library.get());
  const Descriptor listener = open_socket_in(folder, bind);
  auto [tool, tools_end] = open_socket_pair();
  constexpr int kStreamFlags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
  const Descriptor out(open((folder / "stdout").c_str(), kStreamFlags, S_IRUSR | S_IWUSR));
  const Descriptor err(open((folder / "stderr").c_str(), kStreamFlags, S_IRUSR | S_IWUSR));
  if (::write(library.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
      listen(listener.get(), 1) != 0 || !tool.is_open() || !out.is_open() || !err.is_open()) {
    return;
  }
  Relay relay(library_path);
  const Child child(with_library(folder, job, library_path), {tools_end.get(), out.get(), err.get()}, &relay);
  tools_end.close();
  fs::current_path("/");
  const Descriptor stop_event(eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(stop, [&] { eventfd_write(stop_event.get(), 1); });
  serve_compiles(listener, tool, relay, stop_event, {.started = child.id()});
}

void keep_in_background() {
  constexpr int kLowestPriority = 19;
  setpriority(PRIO_PROCESS, 0, kLowestPriority);
  // Desktop kernels share the processors out among sessions first.
  set_own("autogroup", std::to_string(kLowestPriority));
  fs::current_path("/");
  tell(STDIN_FILENO, {.kind = KeeperMessage::Kind::End});
}

}  // namespace cukit::os
