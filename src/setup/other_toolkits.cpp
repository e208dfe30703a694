#include "setup/other_toolkits.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/memo.hpp"
#include "base/text.hpp"
#include "detect/names.hpp"
#include "detect/toolkit_layout.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

constexpr std::string_view kRuntimeHeader = "cuda_runtime_api.h";
constexpr std::string_view kGuardsPrefix = "header-guards-";

Paths compilers_own_folders() { return {"/usr/local/include", "/usr/include"}; }

bool holds_other_toolkit(const Path& folder, const Toolkit& toolkit) {
  if (!is_file(folder / kRuntimeHeader)) return false;
  const std::optional<Path> own = find_header(toolkit, kRuntimeHeader);
  return own && real_path(*own) != real_path(folder / kRuntimeHeader);
}

std::optional<Version> release_of_headers(const Path& folder) {
  const std::optional<std::string> text = try_read_file(folder / kRuntimeHeader);
  constexpr std::string_view kDefinition = "#define CUDART_VERSION";
  const std::size_t start = text ? text->find(kDefinition) : std::string::npos;
  if (start == std::string::npos) return std::nullopt;
  const Strings words = split(text->substr(start + kDefinition.size(), 32), " \t\r\n");
  const auto number = static_cast<int>(words.empty() ? 0 : parse_integer(words.front()).value_or(0));
  return number == 0 ? std::nullopt : std::optional(Version{number / 1000, number % 1000 / 10});
}

// A header of the same release is sound, so it is reported and then used.
std::string guard_text(const std::string& header, const Component& component, const Toolkit& toolkit,
                       const Path& folder, const Version& other) {
  std::string place = folder.string();
  std::erase_if(place, [](unsigned char letter) { return letter < ' ' || letter == '"' || letter == '\\'; });
  const std::string message = formatted(
      "\"this {} lacks {}, and the {} in {} belongs to another toolkit (CUDA {}); run `cukit setup --with "
      "{}`\"",
      title_of(toolkit), component.name, header, place, other, component.name);
  if (other != toolkit.version.first(2)) return formatted("#error {}\n", message);
  return formatted("#pragma message {}\n#include_next <{}>\n", message, header);
}

// Returns an empty path when nothing needs a guard, or the guards cannot be written.
Path write_guards(const Paths& folders, const Toolkit& toolkit) {
  std::map<std::string, std::string> guards;
  KeyBuilder key;
  for (const Path& folder : folders) {
    const std::optional<Version> other = release_of_headers(folder);
    for (const Component& component : known_components()) {
      const auto is_own = [&](const std::string& header) { return find_header(toolkit, header).has_value(); };
      if (!other || !is_part_of_toolkit(component) || std::ranges::any_of(component.headers, is_own))
        continue;
      for (const std::string& header : component.headers) {
        if (!is_file(folder / header) || has(toolkit.components, component.name)) continue;
        key.add(guards.emplace(header, guard_text(header, component, toolkit, folder, *other)).first->second);
      }
    }
  }
  const Path place = repairs_folder() / formatted("{}{}", kGuardsPrefix, key.key().substr(0, 10));
  for (const auto& [header, text] : guards) {
    if (!is_file(place / header) && !try_write_file_atomically(place / header, text)) return {};
  }
  return guards.empty() ? Path() : place;
}

Path guards_for(Paths folders, const Toolkit& toolkit) {
  std::erase_if(folders, [&](const Path& folder) { return !holds_other_toolkit(folder, toolkit); });
  if (folders.empty()) return {};
  // Every compile comes here, and the memo saves it from reading the table of components.
  KeyBuilder key;
  key.add(repairs_folder().string()).add_stamp(toolkit.nvcc);
  for (const Path& folder : toolkit.include_folders) key.add_stamp(folder);
  for (const Path& folder : folders) key.add_stamp(folder).add_stamp(folder / kRuntimeHeader);
  const Memo memo("header-guards", key);
  if (const auto known = memo.recall(1); known && (known->front().empty() || is_folder(known->front())))
    return known->front();
  Path guards = write_guards(folders, toolkit);
  memo.remember({guards.string()});
  return guards;
}

}  // namespace

bool is_part_of_toolkit(const Component& component) {
  return !component.redist_archives.empty() && !component.redist_product;
}

os::EnvironmentChanges header_guard_variables(const Toolkit& toolkit) {
  os::EnvironmentChanges changes;
  if (os::is_windows()) return changes;
  // The compiler searches CPATH after -I, and CPLUS_INCLUDE_PATH after -isystem and before its own folders.
  for (const std::string name : {"CPATH", "CPLUS_INCLUDE_PATH"}) {
    const std::optional<std::string> present = os::variable(name);
    std::string value = present.value_or("");
    // An outer `cukit exec` may have put the guards of another toolkit first.
    if (const std::string first = value.substr(0, value.find(':'));
        Path(first).filename().string().starts_with(kGuardsPrefix)) {
      value.erase(0, first.size() + 1);
    }
    Paths searched = split_search_path(value);
    if (name != "CPATH") append(searched, compilers_own_folders());
    if (const std::string guards = guards_for(searched, toolkit).string();
        !guards.empty() && !contains(guards, ":"))
      value = value.empty() ? guards : formatted("{}:{}", guards, value);
    if (value != present.value_or("")) changes[name] = value.empty() ? std::nullopt : std::optional(value);
  }
  return changes;
}

void refuse_toolkit_mix(const Invocation& invocation, const Toolkit& toolkit) {
  Strings folders = invocation.items("--include-path");
  append(folders, invocation.items("--system-include"));
  for (const std::string& folder : folders) {
    // The compiler searches its own folders last even when they are named, and the guards cover them.
    if (has(compilers_own_folders(), folder)) continue;
    const std::optional<Version> other =
        holds_other_toolkit(folder, toolkit) ? release_of_headers(folder) : std::nullopt;
    if (!other || *other == toolkit.version.first(2)) continue;
    throw Error(formatted("this command mixes two toolkits: nvcc is {}, and {} holds the headers of CUDA {}",
                          title_of(toolkit), folder, *other),
                "configure the build afresh inside `cukit exec`; if it needs a library from there, add that "
                "with `cukit setup --with NAME`",
                ExitCode::NoToolchain);
  }
}

}  // namespace cukit
