#include "os/output_relay.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "descriptor.hpp"
#include "os/interrupt.hpp"
#include "os/system.hpp"
#include "os/terminal.hpp"
#include "status_line.hpp"

namespace cukit::os {
namespace {

// Learns what a command writes to one of this process's streams. A file is read back afterwards, so the
// command writes to it directly. A pipe or a terminal is replaced by one of the same kind, whose bytes are
// passed on.
class Tap {
 public:
  explicit Tap(int stream) : stream_(stream) {
    struct stat status{};
    if (fstat(stream, &status) != 0) return;
    if (S_ISREG(status.st_mode)) {
      file_start_ = status.st_size;
    } else if (tcgetattr(stream, &mode_) == 0) {
      open_terminal();
    } else if (std::array<int, 2> ends{}; !S_ISCHR(status.st_mode) && pipe2(ends.data(), O_CLOEXEC) == 0) {
      ours_ = Descriptor(ends[0]);
      theirs_ = Descriptor(ends[1]);
    }
    if (ours_.is_open()) fcntl(ours_.get(), F_SETFL, O_NONBLOCK);
  }

  int source() const { return ours_.get(); }
  void give_to_command(int stream) const {
    if (theirs_.is_open()) dup2(theirs_.get(), stream);
  }
  void leave_to_command() { theirs_.close(); }

  void copy_size() const {
    if (winsize size{}; is_terminal_ && ioctl(stream_, TIOCGWINSZ, &size) == 0)
      ioctl(source(), TIOCSWINSZ, &size);
  }

  bool is_terminal() const { return is_terminal_; }

  // The screen is left alone by a job in the background, and while a program reads single keys.
  void show_status(std::string_view text) {
    const bool may_draw = tcgetpgrp(stream_) == getpgrp() && (mode_.c_lflag & ICANON) != 0;
    write_all(status_.show(may_draw ? text : "", terminal_width(Stream::Err)));
  }

  // Returns how many bytes were waiting.
  std::size_t pass_on() {
    std::array<char, 65'536> buffer;
    const ssize_t count = read(source(), buffer.data(), buffer.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
    copy_input_mode();
    // Closing our end gives the command the SIGPIPE that it would have had from the real stream.
    if (count <= 0 || !write_all(status_.around({buffer.data(), static_cast<std::size_t>(count)}))) {
      ours_.close();
      return 0;
    }
    if (kept_.size() > 2 * kKeptOutput) kept_.erase(0, kept_.size() - kKeptOutput);
    kept_.append(buffer.data(), count);
    return count;
  }

  std::string output() const {
    if (!file_start_) return kept_;
    const Descriptor file(open(("/proc/self/fd/" + std::to_string(stream_)).c_str(), O_RDONLY | O_CLOEXEC));
    const off_t start = std::max<off_t>(*file_start_, lseek(file.get(), 0, SEEK_END) - off_t{kKeptOutput});
    std::string text(kKeptOutput, '\0');
    text.resize(std::max<ssize_t>(pread(file.get(), text.data(), text.size(), start), 0));
    return text;
  }

 private:
  // The real terminal stays the command's controlling one, so Ctrl-C, Ctrl-Z and /dev/tty work as before.
  void open_terminal() {
    Descriptor master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    std::array<char, 64> name{};
    if (unlockpt(master.get()) != 0 || ptsname_r(master.get(), name.data(), name.size()) != 0) return;
    theirs_ = Descriptor(open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));
    if (!theirs_.is_open()) return;
    ours_ = std::move(master);
    is_terminal_ = true;
    mode_.c_oflag &= ~OPOST;  // the real terminal translates line ends
    tcsetattr(theirs_.get(), TCSANOW, &mode_);
    tcgetattr(theirs_.get(), &mode_);
    copy_size();
  }

  // A full-screen program sets the keyboard's mode through its output.
  void copy_input_mode() {
    termios now{};
    termios real{};
    if (!is_terminal_ || tcgetattr(source(), &now) != 0 || tcgetattr(stream_, &real) != 0) return;
    if (now.c_lflag == mode_.c_lflag && now.c_iflag == mode_.c_iflag) return;
    mode_ = now;
    now.c_oflag = real.c_oflag;
    tcsetattr(stream_, TCSANOW, &now);
  }

  bool write_all(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t written = ::write(stream_, bytes.data(), bytes.size());
      if (written >= 0) {
        bytes.remove_prefix(written);
      } else if (pollfd room{stream_, POLLOUT, 0}; errno == EAGAIN) {
        poll(&room, 1, -1);
      } else if (errno != EINTR) {
        return false;
      }
    }
    return true;
  }

  int stream_;
  Descriptor ours_;
  Descriptor theirs_;
  bool is_terminal_ = false;
  termios mode_{};
  std::optional<off_t> file_start_;
  std::string kept_;
  StatusLine status_;
};

// Streams that lead to one place share a tap, which keeps their lines in order.
std::vector<Tap> tap_streams() {
  struct stat out{};
  struct stat err{};
  const bool same = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                    out.st_dev == err.st_dev && out.st_ino == err.st_ino;
  std::vector<Tap> taps;
  taps.emplace_back(STDOUT_FILENO);
  if (!same) taps.emplace_back(STDERR_FILENO);
  return taps;
}

constexpr std::array kPassedSignals = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
volatile std::sig_atomic_t relayed_command = 0;

// The terminal signals the whole group, so the command has those already; only a hangup goes to the leader
// alone.
void pass_signal(int number, siginfo_t* sender, void* /*context*/) {
  const int saved_errno = errno;
  if (relayed_command > 0 && (sender->si_code != SI_KERNEL || (number == SIGHUP && getsid(0) == getpid())))
    kill(relayed_command, number);
  errno = saved_errno;
}

// A handler does this, since it must also happen while a write waits for a slow reader.
void pass_signals_to(pid_t command) {
  relayed_command = command;
  struct sigaction action{};
  action.sa_sigaction = pass_signal;
  action.sa_flags = SA_SIGINFO;
  for (const int number : kPassedSignals) sigaction(number, &action, nullptr);
}

// Waits for output or for `event`, and passes the output on.
void relay(std::vector<Tap>& taps, int event, int most_milliseconds = -1) {
  std::array<pollfd, 3> watched = {
      {{taps.front().source(), POLLIN, 0}, {taps.back().source(), POLLIN, 0}, {event, POLLIN, 0}}};
  poll(watched.data(), watched.size(), most_milliseconds);
  for (std::size_t index = 0; index < taps.size(); ++index) {
    if (watched.at(index).revents != 0) taps[index].pass_on();
  }
}

int relay_until_exit(pid_t command, std::vector<Tap>& taps, const sigset_t& events,
                     const std::function<std::string()>& status_text) {
  const Descriptor signals(signalfd(-1, &events, SFD_CLOEXEC | SFD_NONBLOCK));
  constexpr std::chrono::milliseconds kTick(1000);
  const bool has_status =
      taps.size() == 1 && taps.front().is_terminal() && variable("TERM").value_or("dumb") != "dumb";
  std::chrono::steady_clock::time_point shown;
  int status = 0;
  while (waitpid(command, &status, WNOHANG) == 0) {
    if (const auto now = std::chrono::steady_clock::now(); has_status && now - shown >= kTick) {
      taps.front().show_status(status_text());
      shown = now;
    }
    relay(taps, signals.get(), has_status ? static_cast<int>(kTick.count()) : -1);
    signalfd_siginfo event{};
    if (read(signals.get(), &event, sizeof event) <= 0 || event.ssi_signo != SIGWINCH) continue;
    for (const Tap& tap : taps) tap.copy_size();
    kill(command, SIGWINCH);  // it may have asked for the size before the copy
  }
  relayed_command = 0;
  if (has_status) taps.front().show_status("");
  return status;
}

// What the command left in the background may go on writing, so a process stays behind to pass that on.
void finish_relay(std::vector<Tap>& taps) {
  constexpr std::size_t kLargestPipe = 1 << 20;
  for (Tap& tap : taps) {
    std::size_t passed = 0;
    for (std::size_t count = 1; count > 0 && passed <= kLargestPipe; passed += count) count = tap.pass_on();
  }
  const auto any_open = [&] { return taps.front().source() >= 0 || taps.back().source() >= 0; };
  if (!any_open() || fork() != 0) return;
  close(STDIN_FILENO);
  for (bool open = true; open; open = any_open()) {
    relay(taps, -1);
    if (taps.size() == 1) continue;
    // A reader of the one stream must not wait for the other to end.
    if (taps.front().source() < 0) close(STDOUT_FILENO);
    if (taps.back().source() < 0) close(STDERR_FILENO);
  }
  std::_Exit(0);
}

[[noreturn]] void end_by_signal(int number) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(number, SIG_DFL);
  std::raise(number);
  std::_Exit(128 + number);
}

}  // namespace

Relayed run_with_relay(const Command& command, const std::function<std::string()>& status_text) {
  int waiting = 0;
  Relayed result{.had_input = isatty(STDIN_FILENO) == 0 && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 &&
                              waiting > 0};
  std::vector<Tap> taps = tap_streams();
  sigset_t events;
  sigemptyset(&events);
  for (const int number : {SIGCHLD, SIGWINCH}) sigaddset(&events, number);
  sigset_t held = events;
  for (const int number : kPassedSignals) sigaddset(&held, number);
  sigset_t original;
  pthread_sigmask(SIG_BLOCK, &held, &original);
  throw_if_interrupted();

  const pid_t child = fork();
  if (child <= 0) {
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);  // nothing can pass SIGKILL on
      taps.front().give_to_command(STDOUT_FILENO);
      taps.back().give_to_command(STDERR_FILENO);
    }
    pthread_sigmask(SIG_SETMASK, &original, nullptr);
    replace_process(command);
  }
  for (Tap& tap : taps) tap.leave_to_command();
  // A second run must inherit what the first did.
  std::array<struct sigaction, NSIG> actions{};
  for (const int number : kPassedSignals) sigaction(number, nullptr, &actions.at(number));
  const sighandler_t on_broken_pipe = std::signal(SIGPIPE, SIG_IGN);
  pass_signals_to(child);
  pthread_sigmask(SIG_SETMASK, &events, nullptr);
  const int status = relay_until_exit(child, taps, events, status_text);
  for (const int number : kPassedSignals) std::signal(number, SIG_DFL);
  pthread_sigmask(SIG_SETMASK, &original, nullptr);
  finish_relay(taps);

  if (WIFSIGNALED(status)) end_by_signal(WTERMSIG(status));
  for (const int number : kPassedSignals) sigaction(number, &actions.at(number), nullptr);
  std::signal(SIGPIPE, on_broken_pipe);
  result.exit_code = WEXITSTATUS(status);
  for (const Tap& tap : taps) result.output += result.exit_code == 0 ? "" : tap.output() + "\n";
  return result;
}

}  // namespace cukit::os
