#include "os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"
#include "child.hpp"
#include "descriptor.hpp"
#include "os/interrupt.hpp"
#include "os/terminal.hpp"
#include "quiet_library.hpp"

namespace cukit::os {
namespace {

using Clock = std::chrono::steady_clock;

struct Channel {
  Descriptor ours;
  Descriptor theirs;
};

Channel open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: " + system_reason());
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// A terminal as wide as ours that passes bytes on unchanged, or a pipe where there are none.
Channel open_terminal() {
  Descriptor master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  std::array<char, 64> name{};
  if (unlockpt(master.get()) != 0 || ptsname_r(master.get(), name.data(), name.size()) != 0)
    return open_pipe();
  Descriptor terminal(open(name.data(), O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios mode{};
  if (tcgetattr(terminal.get(), &mode) != 0) return open_pipe();
  cfmakeraw(&mode);
  tcsetattr(terminal.get(), TCSANOW, &mode);
  const winsize size{.ws_row = 24, .ws_col = static_cast<unsigned short>(terminal_width(Stream::Err))};
  ioctl(terminal.get(), TIOCSWINSZ, &size);
  return {std::move(master), std::move(terminal)};
}

// Returns false if some of the output is lost. A terminal ends with EIO.
bool read_some(Descriptor& source, std::string& text) {
  std::array<char, 65536> buffer;
  const ssize_t count = read(source.get(), buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), count);
  if (count > 0 || (count < 0 && errno == EINTR)) return true;
  const bool has_ended = count == 0 || (errno == EIO && isatty(source.get()) == 1);
  source.close();
  return has_ended;
}

// Gives a closed descriptor for the input that this process has itself.
Descriptor open_input(Input input) {
  if (input == Input::Inherited) return Descriptor();
  Channel line = open_pipe();
  if (input == Input::Detected && ::write(line.theirs.get(), "\n", 1) != 1)
    throw Error("cannot write to a pipe: " + system_reason());
  return std::move(line.ours);
}

int milliseconds_until(const std::optional<Clock::time_point>& deadline) {
  if (!deadline) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
  return static_cast<int>(std::max<std::int64_t>(left.count(), 0));
}

Completed capture_once(const Command& command, const CaptureOptions& options) {
  throw_if_interrupted();
  const Descriptor input = open_input(options.input);
  Channel out = open_pipe();
  Channel err = options.stderr_as_terminal ? open_terminal() : open_pipe();
  Child child(command, {input.get(), out.theirs.get(), err.theirs.get()}, options.monitor);
  out.theirs.close();
  err.theirs.close();

  const Descriptor stop_event(eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(options.stop, [&] { eventfd_write(stop_event.get(), 1); });
  std::optional<Clock::time_point> deadline;
  if (options.timeout) deadline = Clock::now() + *options.timeout;

  Completed result;
  bool killed = false;
  // The streams close when the last descendant has ended, so after a kill nothing is still writing files.
  while (out.ours.is_open() || err.ours.is_open()) {
    std::array<pollfd, 4> watched = {{{out.ours.get(), POLLIN, 0},
                                      {err.ours.get(), POLLIN, 0},
                                      {killed ? -1 : stop_event.get(), POLLIN, 0},
                                      {killed ? -1 : interrupt_descriptor(), POLLIN, 0}}};
    const int ready = poll(watched.data(), watched.size(), milliseconds_until(deadline));
    const bool expired = milliseconds_until(deadline) == 0;
    if ((ready < 0 && errno != EINTR) || (watched[0].revents != 0 && !read_some(out.ours, result.out)) ||
        (watched[1].revents != 0 && !read_some(err.ours, result.err))) {
      return {.ending = Ending::Lost, .exit_code = 1};
    }
    if (killed && expired) break;
    if (!killed && (expired || interrupted() || options.stop.stop_requested())) {
      child.kill_tree();
      killed = true;
      result.ending = expired ? Ending::TimedOut : Ending::Stopped;
      deadline = Clock::now() + std::chrono::seconds(1);
    }
  }
  const Completed status = *child.reap(true);
  throw_if_interrupted();
  if (!killed) result.ending = status.ending;
  result.exit_code = status.exit_code;
  result.peak_memory = status.peak_memory;
  result.lost_write = status.lost_write;
  char unread = 0;
  result.read_input = options.input == Input::Detected && read(input.get(), &unread, 1) != 1;
  return result;
}

}  // namespace

Completed capture(const Command& command, const CaptureOptions& options) {
  if (!options.is_compiler || command.environment.contains("LD_PRELOAD") || quiet_library_path().empty())
    return capture_once(command, options);
  Command quiet = command;
  quiet.environment["LD_PRELOAD"] = quiet_library_path();
  Completed result = capture_once(quiet, options);
  // The loader names a library that it cannot use, as in a 32-bit program.
  if (contains(result.err, quiet_library_path())) return capture_once(command, options);
  return result;
}

int run_attached(const Command& command, const std::stop_token& stop) {
  Child child(command, {-1, -1, -1});
  // Ctrl-C reaches the child too, and it may have cleaning up of its own to do.
  std::optional<Clock::time_point> end_of_grace;
  while (true) {
    if (interrupted() && !end_of_grace) end_of_grace = Clock::now() + std::chrono::seconds(5);
    const bool must_end = stop.stop_requested() || milliseconds_until(end_of_grace) == 0;
    if (must_end) child.kill_tree();
    if (const std::optional<Completed> status = child.reap(must_end)) {
      throw_if_interrupted();
      return status->exit_code;
    }
    poll(nullptr, 0, 5);
  }
}

}  // namespace cukit::os
