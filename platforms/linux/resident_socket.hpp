#pragma once

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <climits>

#include "base/text.hpp"
#include "descriptor.hpp"
#include "os/file_monitor.hpp"

// How a keeper talks to a compile. To connect is to ask for a fork, and to stop writing is to cancel it.
namespace cukit::os {

struct KeeperMessage {
  enum class Kind {
    Use,       // a path follows in the packet, and the compile answers with one byte
    Progress,  // the tool has had processor time
    End,
  };
  Kind kind = Kind::Use;
  Access access = Access::Unknown;
  int status = 0;  // as wait() gives it
  std::int64_t peak_memory = 0;
};

inline std::array<Descriptor, 2> open_socket_pair() {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// `attach` is bind or connect. An address holds about a hundred bytes, so this one leads through a
// descriptor.
inline Descriptor open_socket_in(const Path& folder, int (*attach)(int, const sockaddr*, socklen_t)) {
  const Descriptor place(open(folder.c_str(), O_PATH | O_CLOEXEC));
  sockaddr_un address{.sun_family = AF_UNIX};
  formatted("/proc/self/fd/{}/socket", place.get()).copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor result(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (attach(result.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) result.close();
  return result;
}

inline bool send_byte(int socket) { return send(socket, "+", 1, MSG_NOSIGNAL) == 1; }

}  // namespace cukit::os
