// Windows cannot fork, so it has no folder for residents, and nothing calls the other functions.
#include "os/resident.hpp"

namespace cukit::os {

std::optional<Path> residents_folder(const Path& /*parent*/) { return std::nullopt; }
std::string process_surroundings() { return {}; }
bool is_traced() { return false; }

std::optional<Completed> start_resident(const Command& /*keeper*/, const CaptureOptions& /*options*/) {
  return std::nullopt;
}
std::optional<Completed> resume_resident(const Path& /*folder*/, const CaptureOptions& /*options*/) {
  return std::nullopt;
}

void become_keeper() {}
bool is_awaited() { return false; }
void keep_paused(const Path& /*folder*/, const PausedJob& /*job*/, const std::stop_token& /*stop*/) {}
void keep_in_background() {}

}  // namespace cukit::os
