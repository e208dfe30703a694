#include "compile/local_sources.hpp"

#include <set>

#include "base/files.hpp"
#include "base/source_lines.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

// Many programs include cuda.h out of habit; linking the driver would stop them starting without one.
bool names_driver_function(std::string_view text) {
  return std::ranges::any_of(Strings{"cuInit", "cuCtx", "cuModule", "cuMem", "cuDevice", "cuDriver",
                                     "cuLaunch", "cuLibrary", "cuLink", "cuStream", "cuEvent", "cuFunc",
                                     "cuGet", "cuGraph", "cuPointer", "cuTensorMap", "cuOccupancy"},
                             [&](const std::string& beginning) { return contains(text, beginning); });
}

std::optional<Path> find_local(const HeaderName& header, const Path& includer, Paths folders) {
  if (header.is_quoted) folders.insert(folders.begin(), includer.parent_path());
  for (const Path& folder : folders) {
    if (is_file(folder / header.name)) return folder / header.name;
  }
  return std::nullopt;
}

}  // namespace

LocalSources scan_local_sources(const Paths& sources, const Paths& include_folders) {
  LocalSources local{.files = sources};
  std::set<Path> seen;
  for (std::size_t index = 0; index < local.files.size(); ++index) {
    const Path file = local.files[index];
    if (has(Strings{".o", ".obj", ".a", ".lib", ".so"}, file.extension().string())) continue;
    const std::optional<std::string> text = try_read_file(file);
    if (!text) continue;  // the compiler will report it
    local.calls_driver_api = local.calls_driver_api || names_driver_function(*text);
    for (const Directive& directive : directives_in(*text)) {
      const std::optional<HeaderName> header = leading_header_name(directive.operand);
      if (!header || !directive.name.starts_with("include")) continue;
      const std::optional<Path> found = find_local(*header, file, include_folders);
      if (found && seen.insert(real_path(*found)).second) local.files.push_back(*found);
      if (!has(local.header_names, header->name)) local.header_names.push_back(header->name);
    }
  }
  return local;
}

}  // namespace cukit
