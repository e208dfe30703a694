#include "profile/shim.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/lease.hpp"
#include "base/text.hpp"
#include "detect/toolkit_layout.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "profile/windows_shim.hpp"

namespace cukit {
namespace {

void link_if_absent(const Path& link, const Path& target) {
  if (!fs::exists(target) || fs::exists(fs::symlink_status(link))) return;
  std::error_code problem;
  fs::create_symlink(target, link, problem);
  if (problem && problem != std::errc::file_exists) {
    throw Error(formatted("cannot make the link {}: {}", link, problem.message()),
                "set CUKIT_HOME to a folder that you may write to, on a disk that allows links");
  }
}

// Build tools expect one folder of headers and one of libraries, so several are joined entry by entry.
void link_folders(const Path& link, const Paths& folders, const Toolkit& toolkit) {
  if (folders.empty()) return;
  Paths joined = folders_apart(toolkit, folders);
  if (joined.empty() || fs::is_symlink(link)) return link_if_absent(link, folders.front());
  joined.insert(joined.begin(), folders.front());
  fs::create_directories(link);
  for (const Path& folder : joined) {
    for (const Path& entry : entries_of(folder)) link_if_absent(link / entry.filename(), entry);
  }
}

void fill_shim(const Toolkit& toolkit, const Path& shim) {
  link_if_absent(shim / kShimNvcc, toolkit.nvcc);
  link_folders(shim / "include", toolkit.include_folders, toolkit);
  link_folders(shim / "lib64", toolkit.library_folders, toolkit);
  link_if_absent(shim / "lib", shim / "lib64");
  for (const char* name : {"extras", "nvvm", "targets", "version.json", "version.txt"}) {
    link_if_absent(shim / name, toolkit.root / name);
  }
  for (const Path& program : entries_of(toolkit.nvcc.parent_path())) {
    if (belongs_to_toolkit(toolkit, program)) link_if_absent(shim / "bin" / program.filename(), program);
  }
}

}  // namespace

DropIn make_shim(const Profile& profile, const Toolchain& toolchain) {
  const Path program = os::current_executable();
  Profile pinned = profile;
  pinned.host = toolchain.host.path;
  pinned.clang = toolchain.clang;
  pinned.automatic = false;
  const std::string text = profile_text(pinned);
  // On Windows a shim may hold the toolkit's files as they were, so one that has grown gets another.
  const std::string growth = os::is_windows() ? join(toolchain.toolkit.components, ",") +
                                                    (is_folder(toolchain.toolkit.root / "extras") ? "+" : "")
                                              : "";
  const std::string key = KeyBuilder()
                              .add(text + growth)
                              .add(program.string())
                              .add(toolchain.toolkit.nvcc.string())
                              .add(toolchain.toolkit.version.string())
                              .add(toolchain.host.version.string())
                              .key();
  const Path shims = shims_folder();
  const Path shim = shims / formatted("cuda-{}-{}", toolchain.toolkit.version.first(2), key.substr(0, 10));
  const Path nvcc = shim / "bin" / "nvcc";
  const Path copy = shim / kShimProfile;

  const std::unique_ptr<Lease> lock = Lease::take(shims / ".lock");
  if (!is_file(copy)) write_file_atomically(copy, text);
  if (os::is_windows()) return fill_windows_shim(toolchain.toolkit, shim);
  if (!os::is_executable(nvcc)) {
    write_file_atomically(nvcc, formatted("#!/bin/sh\nCUKIT_PROFILE={} exec {} nvcc \"$@\"\n",
                                          shell_quoted(copy.string()), shell_quoted(program.string())));
    fs::permissions(nvcc, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
  }
  fill_shim(toolchain.toolkit, shim);
  return {shim, nvcc};
}

}  // namespace cukit
