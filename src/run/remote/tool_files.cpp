#include "run/remote/tool_files.hpp"

#include <fstream>

#include "base/elf.hpp"
#include "base/text.hpp"
#include "run/runner.hpp"

namespace cukit {

std::optional<ToolFiles> tool_files(const os::Command& command, os::FileMonitor* monitor) {
  constexpr std::string_view kArrow = " => ";
  ToolFiles files{program_file(command)};
  std::string magic(kElfMagic.size(), '\0');
  std::ifstream(files.program, std::ios::binary).read(magic.data(), std::ssize(magic));
  if (magic != kElfMagic) return std::nullopt;

  os::Command listing{.program = command.program, .environment = command.environment};
  listing.environment["LD_TRACE_LOADED_OBJECTS"] = "1";
  const os::Completed run = os::capture(listing, {.monitor = monitor});
  for (const std::string_view whole : lines_of(run.out)) {
    // A line is "NAME => FILE (ADDRESS)". The loader's has no name, and the kernel's own library no file.
    const std::string_view line = trim(whole.substr(0, whole.rfind(" (0x")));
    const std::size_t arrow = line.find(kArrow);
    if (line.size() == trim(whole).size()) return std::nullopt;
    if (arrow != std::string_view::npos) {
      files.libraries.emplace(Path(line.substr(0, arrow)).filename().string(),
                              line.substr(arrow + kArrow.size()));
    } else if (!line.starts_with("linux-vdso.")) {
      if (!files.loader.empty()) return std::nullopt;
      files.loader = line;
    }
  }
  return run.succeeded() && !files.loader.empty() ? std::optional(files) : std::nullopt;
}

}  // namespace cukit
