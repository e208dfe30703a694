// A compile's side of a resident.
#include <poll.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cstring>

#include "base/files.hpp"
#include "child.hpp"
#include "os/interrupt.hpp"
#include "os/resident.hpp"
#include "os/system.hpp"
#include "process_table.hpp"
#include "resident_socket.hpp"

namespace cukit::os {
namespace {

void kill_keeper(const Descriptor& keeper) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(keeper.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.pid > 0 &&
      peer.pid != getpid())
    kill_with_descendants(peer.pid);
}

// Gives nothing if the keeper is gone, or silent for so long that it or its tool must be suspended.
std::optional<std::string> next_packet(const Descriptor& keeper) {
  constexpr int kSilenceMs = 3000;
  std::array<pollfd, 2> events = {{{keeper.get(), POLLIN, 0}, {interrupt_descriptor(), POLLIN, 0}}};
  if (poll(events.data(), events.size(), kSilenceMs) <= 0 || events[0].revents == 0) {
    kill_keeper(keeper);
    return std::nullopt;
  }
  std::array<char, sizeof(KeeperMessage) + 2 * std::size_t{PATH_MAX}> packet;
  const ssize_t size = recv(keeper.get(), packet.data(), packet.size(), 0);
  if (std::cmp_less(size, sizeof(KeeperMessage))) return std::nullopt;
  return std::string(packet.data(), size);
}

// After a stop it still waits for the keeper's End message, so that nothing is left writing files.
std::optional<Completed> follow_keeper(const Descriptor& keeper, const CaptureOptions& options) {
  const std::stop_callback on_stop(options.stop, [&] { shutdown(keeper.get(), SHUT_WR); });
  KeeperMessage message;
  while (message.kind != KeeperMessage::Kind::End && !interrupted()) {
    const std::optional<std::string> packet = next_packet(keeper);
    if (!packet) break;
    std::memcpy(&message, packet->data(), sizeof message);
    if (message.kind != KeeperMessage::Kind::Use) continue;
    if (options.monitor != nullptr) options.monitor->before(message.access, packet->substr(sizeof message));
    send_byte(keeper.get());
  }
  throw_if_interrupted();
  if (options.stop.stop_requested()) return Completed{.ending = Ending::Stopped};
  if (message.kind != KeeperMessage::Kind::End || !WIFEXITED(message.status)) return std::nullopt;
  return Completed{.exit_code = WEXITSTATUS(message.status),
                   .peak_memory = static_cast<std::uint64_t>(message.peak_memory)};
}

}  // namespace

std::optional<Path> residents_folder(const Path& parent) {
  const Path folder = parent / formatted("{}-{}", host_name(), geteuid());
  std::error_code ignored;
  fs::create_directories(parent, ignored);
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status{};
  const bool is_private = lstat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() &&
                          (status.st_mode & (S_IFMT | ACCESSPERMS)) == (S_IFDIR | S_IRWXU);
  return is_private ? std::optional(real_path(folder)) : std::nullopt;
}

std::string process_surroundings() {
  std::error_code ignored;
  struct stat root{};
  stat("/", &root);
  cpu_set_t processors{};
  sched_getaffinity(0, sizeof processors, &processors);
  return formatted("{} {} {} {} {} {} {}", fs::read_symlink("/proc/self/ns/mnt", ignored), root.st_dev,
                   root.st_ino, getegid(), getpriority(PRIO_PROCESS, 0),
                   try_read_file("/proc/self/cgroup").value_or(""),
                   std::string_view(reinterpret_cast<const char*>(&processors), sizeof processors));
}

bool is_traced() { return !has(try_read_lines("/proc/self/status"), "TracerPid:\t0"); }

std::optional<Completed> start_resident(const Command& keeper, const CaptureOptions& options) {
  auto [ours, theirs] = open_socket_pair();
  const Descriptor nothing(open("/dev/null", O_WRONLY | O_CLOEXEC));
  if (!ours.is_open() || !nothing.is_open()) return std::nullopt;
  // This process ends as soon as it has forked the keeper.
  const Child starter(keeper, {theirs.get(), nothing.get(), nothing.get()});
  theirs.close();
  return follow_keeper(ours, options);
}

std::optional<Completed> resume_resident(const Path& folder, const CaptureOptions& options) {
  const Descriptor keeper = open_socket_in(folder, connect);
  return keeper.is_open() ? follow_keeper(keeper, options) : std::nullopt;
}

}  // namespace cukit::os
