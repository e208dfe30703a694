#include "os/jobserver.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.hpp"
#include "descriptor.hpp"

namespace cukit::os {
namespace {

class PipeJobserver final : public Jobserver {
 public:
  explicit PipeJobserver(Descriptor pipe) : pipe_(std::move(pipe)) {}

  std::optional<char> try_take() override {
    char token = 0;
    return read(pipe_.get(), &token, 1) == 1 ? std::optional(token) : std::nullopt;
  }

  void give_back(char token) override {
    while (::write(pipe_.get(), &token, 1) < 0 && errno == EINTR) continue;
  }

 private:
  Descriptor pipe_;
};

std::optional<ino_t> pipe_identity(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISFIFO(status.st_mode)) return std::nullopt;
  return status.st_ino;
}

// Inherited descriptors are opened anew: making them non-blocking would affect make itself.
std::optional<std::string> pipe_path(const std::string& address) {
  if (address.starts_with("fifo:")) return address.substr(5);
  const Strings ends = split(address, ",");
  if (ends.size() != 2 || parse_integer(ends[0]) < 3 || parse_integer(ends[1]) < 3) return std::nullopt;
  std::string path = "/proc/self/fd/" + ends[0];
  // When make has closed them, the numbers may belong to something else by now.
  if (pipe_identity(path) != pipe_identity("/proc/self/fd/" + ends[1])) return std::nullopt;
  return path;
}

}  // namespace

std::unique_ptr<Jobserver> Jobserver::connect(const std::string& address) {
  const std::optional<std::string> path = pipe_path(address);
  if (!path || !pipe_identity(*path)) return nullptr;
  Descriptor pipe(open(path->c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  if (!pipe.is_open()) return nullptr;
  return std::make_unique<PipeJobserver>(std::move(pipe));
}

}  // namespace cukit::os
