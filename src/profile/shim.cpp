#include "profile/shim.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/lease.hpp"
#include "base/text.hpp"
#include "detect/toolkit_layout.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"
#include "os/system.hpp"
#include "profile/windows_shim.hpp"

namespace cukit {
namespace {

// Build folders name their shims, so a shim with another layout must be a new one.
constexpr int kShimLayout = 3;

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

// conda's targets/ also has an nvcc, which FindCUDA would take, and which cannot run from there.
void link_targets(const Toolkit& toolkit, const Path& shim) {
  Strings names;
  for (const Path& target : entries_of(toolkit.root / "targets")) names.push_back(target.filename().string());
  if (names.empty()) names = {os::platform().processor == "aarch64" ? "sbsa-linux" : "x86_64-linux"};
  for (const std::string& name : names) {
    const Path own = toolkit.root / "targets" / name;
    fs::create_directories(shim / "targets" / name);
    link_if_absent(shim / "targets" / name / "include", is_folder(own) ? own / "include" : shim / "include");
    link_if_absent(shim / "targets" / name / "lib", is_folder(own) ? own / "lib" : shim / "lib64");
  }
}

// The release's own number, such as 12.4.1, is known only for an install of cukit's.
std::string version_json(const Toolkit& toolkit) {
  const Strings words = split(toolkit.root.filename().string(), "-");
  const std::optional<Version> named = words.size() > 1 ? Version::parse(words[1]) : std::nullopt;
  const bool is_exact = named && named->size() == 3 && named->first(2) == toolkit.version.first(2);
  return formatted(R"({{
   "cuda" : {{
      "name" : "CUDA SDK",
      "version" : "{}"
   }},
   "cuda_nvcc" : {{
      "name" : "CUDA NVCC",
      "version" : "{}"
   }}
}}
)",
                   is_exact ? named->string() : formatted("{}.0", toolkit.version.first(2)), toolkit.version);
}

// NVIDIA's packages name these files cudart-12.4.pc, and distributions cudart.pc.
void write_package_files(const Toolkit& toolkit, const Path& shim) {
  for (const std::string folder : {"lib64", "lib64/stubs"}) {
    for (const Path& file : entries_of(shim / folder)) {
      if (file.extension() != ".so" || !starts_with_any(file.stem().string(), {"libcu", "libnv", "libnpp"}))
        continue;
      const std::string name = file.stem().string().substr(3);
      for (const std::string& package : {formatted("{}-{}", name, toolkit.version.first(2)), name}) {
        const Path place = shim / kShimPackages / (package + ".pc");
        if (is_file(place)) continue;
        write_file_atomically(place, formatted("cudaroot=${{pcfiledir}}/..\nlibdir=${{cudaroot}}/{0}\n"
                                               "includedir=${{cudaroot}}/include\n\nName: {1}\n"
                                               "Description: CUDA's {1}\nVersion: {2}\n"
                                               "Libs: -L${{libdir}} -l{1}\nCflags: -I${{includedir}}\n",
                                               folder, name, toolkit.version.first(2)));
      }
    }
  }
}

// Machines of two kinds may share a home folder.
Path program_link() { return shims_folder() / formatted("cukit-{}", os::platform().processor); }

void link_this_program() {
  std::error_code problem;
  if (fs::read_symlink(program_link(), problem) == os::current_executable()) return;
  const Path draft = shims_folder() / ("." + random_name());
  fs::create_symlink(os::current_executable(), draft, problem);
  if (!problem) os::rename(draft, program_link(), problem);
}

// nvcc takes the last of two values, so the command's own flags win.
std::string nvcc_script(const Toolchain& toolchain, const Path& profile) {
  Strings plain = {toolchain.toolkit.nvcc.string()};
  append(plain, host_arguments(toolchain));
  for (std::string& word : plain) word = shell_quoted(word);
  return formatted(
      "{}\n[ -x \"$cukit\" ] && CUKIT_PROFILE={} exec \"$cukit\" nvcc \"$@\"\n"
      "echo 'note: cukit is not on PATH, so nvcc runs without its cache and default architectures' >&2\n"
      "exec {} \"$@\"",
      commands_to_find_cukit(), shell_quoted(profile.string()), join(plain, " "));
}

void fill_shim(const Toolkit& toolkit, const Path& shim) {
  link_if_absent(shim / kShimNvcc, toolkit.nvcc);
  link_folders(shim / "include", toolkit.include_folders, toolkit);
  link_folders(shim / "lib64", toolkit.library_folders, toolkit);
  link_if_absent(shim / "lib", shim / "lib64");
  for (const char* name : {"extras", "nvvm", "version.json", "version.txt"}) {
    link_if_absent(shim / name, toolkit.root / name);
  }
  link_targets(toolkit, shim);
  if (!is_file(shim / "version.json")) write_file_atomically(shim / "version.json", version_json(toolkit));
  // conda and the wheels keep CUPTI with the other libraries.
  if (!fs::is_symlink(shim / "extras") && is_file(shim / "include/cupti.h")) {
    fs::create_directories(shim / "extras/CUPTI");
    for (const char* name : {"include", "lib64"}) link_if_absent(shim / "extras/CUPTI" / name, shim / name);
  }
  // Debian's toolkit lies among the system's libraries, and has such files of its own.
  if (toolkit.layout != Layout::Debian) write_package_files(toolkit, shim);
  // The linker looks for the driver by this name when a library needs it, also on a machine with no driver.
  fs::create_directories(shim / kShimDriverStubs);
  for (const std::string name : {"libcuda.so", "libnvidia-ml.so"})
    link_if_absent(shim / kShimDriverStubs / (name + ".1"), shim / "lib64/stubs" / name);
  for (const Path& program : entries_of(toolkit.nvcc.parent_path())) {
    if (belongs_to_toolkit(toolkit, program)) link_if_absent(shim / "bin" / program.filename(), program);
  }
}

}  // namespace

void write_script(const Path& file, std::string_view commands) {
  if (os::is_executable(file)) return;
  write_file_atomically(file, formatted("#!/bin/sh\n{}\n", commands));
  fs::permissions(file, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
}

std::string commands_to_find_cukit() {
  return formatted("cukit={}\n[ -x \"$cukit\" ] || cukit=$(command -v cukit)",
                   shell_quoted(program_link().string()));
}

DropIn make_shim(const Profile& profile, const Toolchain& toolchain) {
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
                              .add_number(kShimLayout)
                              .add(os::is_windows() ? os::current_executable().string() : "")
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
  link_this_program();
  write_script(nvcc, nvcc_script(toolchain, copy));
  fill_shim(toolchain.toolkit, shim);
  return {shim, nvcc};
}

}  // namespace cukit
