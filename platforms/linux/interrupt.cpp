#include "os/interrupt.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "descriptor.hpp"

namespace cukit::os {
namespace {

std::atomic<int> received_signal = 0;
std::atomic<int> wake_descriptor = -1;

void record_signal(int number) {
  const int saved_errno = errno;
  received_signal = number;
  eventfd_write(wake_descriptor, 1);
  errno = saved_errno;
}

}  // namespace

int interrupt_descriptor() { return wake_descriptor; }

void catch_interrupts() {
  wake_descriptor = eventfd(0, EFD_CLOEXEC);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // as under nohup
    action.sa_handler = record_signal;
    action.sa_flags = 0;  // no SA_RESTART: a read from the terminal must return
    sigaction(number, &action, nullptr);
  }
  // A parent that ignores SIGCHLD would have our children's exit codes thrown away.
  std::signal(SIGCHLD, SIG_DFL);
}

bool interrupted() { return received_signal != 0; }

void sleep_for(std::chrono::milliseconds duration) {
  pollfd wake{interrupt_descriptor(), POLLIN, 0};
  poll(&wake, 1, static_cast<int>(duration.count()));
  throw_if_interrupted();
}

void exit_as_interrupted() {
  const int number = interrupted() ? received_signal.load() : SIGINT;
  std::signal(number, SIG_DFL);
  std::raise(number);
  std::_Exit(128 + number);
}

}  // namespace cukit::os
