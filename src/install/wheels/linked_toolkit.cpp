#include "install/wheels/linked_toolkit.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/lease.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "detect/detect.hpp"
#include "detect/places.hpp"
#include "install/cross_toolkit.hpp"
#include "install/flat_layout.hpp"
#include "install/store.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

constexpr std::string_view kLinkedPartsFile = "cukit-links.toml";

// CUDA 13's wheels share nvidia/cu13. Those of CUDA 11 and 12, and cuDNN and NCCL, have a folder each. An
// upgrade of PyTorch leaves the earlier wheels behind, and those must not be taken.
Paths wheel_folders(const Path& site_packages, const Version& cuda) {
  if (site_packages.empty()) return {};
  const Path nvidia = site_packages / "nvidia";
  const std::string major = formatted("cu{}", cuda.part(0));
  Paths folders = {nvidia / major};
  for (const Path& folder : entries_of(nvidia)) {
    const std::string record = formatted("nvidia_{}_{}-", folder.filename(), major);
    if (!entries_starting(site_packages, record).empty()) folders.push_back(folder);
  }
  return folders;
}

// Folders are made anew, because CMake resolves a linked folder and then takes paths relative to it.
void link_entries(const Path& from, const Path& to) {
  for (const Path& entry : entries_of(from)) {
    const std::string name = entry.filename().string();
    if (name.starts_with('.') || name.starts_with("__init__.") || name == "__pycache__" ||
        name == kReceiptName)
      continue;
    const Path place = to / name;
    const bool is_link = fs::is_symlink(entry);
    if (!is_link && is_folder(entry)) {
      link_entries(entry, place);
    } else if (!fs::exists(fs::symlink_status(place))) {
      fs::create_directories(to);
      fs::create_symlink(is_link ? fs::read_symlink(entry) : entry, place);
    }
  }
}

void remove_dangling_links(const Path& root) {
  Paths dangling;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (entry.is_symlink() && !fs::exists(entry.path())) dangling.push_back(entry.path());
  }
  for (const Path& link : dangling) fs::remove(link);
}

// The stamps of the two folders change when a component or a wheel comes or goes.
std::string linked_parts_text(const LinkedParts& parts) {
  KeyBuilder state;
  state.add_stamp(parts.compiler).add_stamp(parts.target.empty() ? parts.site_packages : parts.target_cuda);
  std::string text =
      formatted("# Written by cukit.\ncompiler = {}\nsite_packages = {}\nstate = \"{}\"\n",
                toml_quoted(parts.compiler.string()), toml_quoted(parts.site_packages.string()), state.key());
  if (parts.target.empty()) return text;
  return text + formatted("target = {}\ntarget_cuda = {}\n", toml_quoted(parts.target),
                          toml_quoted(parts.target_cuda.string()));
}

void link_wheels(const Path& root, const LinkedParts& parts) {
  link_entries(parts.compiler, root);
  for (const Path& wheel : wheel_folders(parts.site_packages, toolkit_at(parts.compiler).version)) {
    link_entries(wheel / "include", root / "include");
    link_entries(wheel / "lib", root / (is_folder(root / "lib64") ? "lib64" : "lib"));
  }
  complete_flat_layout(is_folder(root / "targets") ? real_path(root / "lib64").parent_path() : root,
                       os::platform().processor);
}

void update_links(const Path& root, const LinkedParts& parts) {
  const std::string text = linked_parts_text(parts);
  if (try_read_file(root / kLinkedPartsFile) == text) return;
  const std::unique_ptr<Lease> lock = Lease::take_alone(root / ".lock");
  try {
    remove_dangling_links(root);
    if (parts.target.empty()) {
      link_wheels(root, parts);
    } else {
      link_cross_toolkit(root, toolkit_at(parts.compiler), parts.target_cuda);
    }
  } catch (const fs::filesystem_error& problem) {
    throw Error(formatted("cannot make the links in {}: {}", root, problem.code().message()),
                "set CUKIT_HOME to a folder that you may write to, on a disk that allows links");
  }
  write_file_atomically(root / kLinkedPartsFile, text);
}

}  // namespace

Path link_toolkit(const LinkedParts& parts) {
  const std::string key = KeyBuilder()
                              .add(parts.compiler.string())
                              .add((parts.target.empty() ? parts.site_packages : parts.target_cuda).string())
                              .key();
  const Path root =
      repairs_folder() / "toolkits" /
      formatted("{}{}-{}", parts.compiler.filename(), target_suffix(parts.target), key.substr(0, 10));
  update_links(root, parts);
  return root;
}

std::optional<LinkedParts> linked_parts(const Path& root) {
  if (!is_file(root / kLinkedPartsFile)) return std::nullopt;
  const toml::table table = read_toml_file(root / kLinkedPartsFile);
  const TomlReader reader(table);
  return LinkedParts{reader.required_text("compiler"), reader.required_text("site_packages"),
                     reader.text("target").value_or(""), reader.text("target_cuda").value_or("")};
}

Path compiler_folder(const Toolkit& toolkit) {
  return linked_parts(toolkit.root).value_or(LinkedParts{toolkit.root}).compiler;
}

Toolkit completed_toolkit(const Toolkit& toolkit) {
  if (os::is_windows()) return toolkit;
  try {
    // The result is the same folder, unless that has become read-only.
    if (const std::optional<LinkedParts> parts = linked_parts(toolkit.root))
      return toolkit_at(link_toolkit(*parts));
    if (toolkit.layout == Layout::Pip)
      return toolkit_at(link_toolkit({toolkit.root, toolkit.root.parent_path().parent_path()}));
    const bool is_complete = toolkit.layout != Layout::Store || migrate_flat_layout(toolkit.root);
    return is_complete ? toolkit : toolkit_at(link_toolkit({toolkit.root}));
  } catch (const Error&) {
    return toolkit;  // with nowhere to write, the toolkit still compiles as it is
  }
}

bool wheels_have_header(const Path& site_packages, const Version& cuda, const Path& header) {
  return !os::is_windows() &&
         std::ranges::any_of(wheel_folders(site_packages, cuda),
                             [&](const Path& folder) { return fs::exists(folder / "include" / header); });
}

std::optional<Version> release_of_wheels(const Path& site_packages) {
  constexpr std::string_view kLead = "cuda_toolkit-";
  const Paths records = entries_starting(site_packages, kLead);
  if (records.empty()) return std::nullopt;
  const std::optional<Version> release = Version::parse(records.front().stem().string().substr(kLead.size()));
  return release ? std::optional(release->first(3)) : std::nullopt;
}

}  // namespace cukit
