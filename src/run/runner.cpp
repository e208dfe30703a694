#include "run/runner.hpp"

#include "base/files.hpp"
#include "os/system.hpp"

namespace cukit {

Path program_file(const os::Command& command, os::FileMonitor* monitor) {
  if (command.program.has_parent_path()) return command.program;
  const auto own = command.environment.find("PATH");
  const std::optional<std::string> search_path =
      own != command.environment.end() ? own->second : os::variable("PATH");
  for (const Path& folder : split_search_path(search_path.value_or(""))) {
    if (os::is_executable(folder / command.program)) return folder / command.program;
    if (monitor != nullptr) monitor->before(os::Access::Execute, (folder / command.program).string());
  }
  return command.program;
}

}  // namespace cukit
