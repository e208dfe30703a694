#include "os/terminal.hpp"

#include <poll.h>
#include <sys/ioctl.h>

#include "base/error.hpp"
#include "descriptor.hpp"
#include "os/interrupt.hpp"

namespace cukit::os {
namespace {

int descriptor_of(Stream stream) { return static_cast<int>(stream); }

}  // namespace

void prepare_terminal() {}

bool is_terminal(Stream stream) { return isatty(descriptor_of(stream)) == 1; }

int terminal_width(Stream stream) {
  winsize size{};
  return ioctl(descriptor_of(stream), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void write(Stream stream, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_of(stream), bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd room{descriptor_of(stream), POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (stream == Stream::Err || interrupted()) {
      return;
    } else if (errno != EINTR) {
      throw Error("cannot write the output: " + system_reason());
    }
  }
}

}  // namespace cukit::os
