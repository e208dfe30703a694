#include "install/conda/compiler_setup.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "install/archive/tree.hpp"
#include "install/conda/runtime_baseline.hpp"

namespace cukit {
namespace {

// The sysroot stays in front: its C library headers are older than the system's, which nvcc may not know.
Strings system_include_flags(const InstallPlatform& platform) {
  return {"-idirafter /usr/local/include", "-idirafter /usr/include/" + platform.multiarch,
          "-idirafter /usr/include"};
}

Strings system_linker_flags(const InstallPlatform& platform) {
  // The system's libraries may use newer C and C++ libraries than those linked against. They get them at run
  // time.
  Strings flags = {"--allow-shlib-undefined"};
  for (const std::string& folder : Strings{"/usr/local/lib64", "/usr/local/lib",
                                           "/usr/lib/" + platform.multiarch, "/usr/lib64", "/usr/lib"}) {
    flags.push_back("-L" + folder);
  }
  return flags;
}

void add_plain_names(const Path& tree, const std::string& triple) {
  for (const Path& program : entries_of(tree / "bin")) {
    const std::string name = program.filename().string();
    if (name.starts_with(triple + "-") && !name.ends_with(".cfg")) {
      offer_link(tree, {"bin/" + name.substr(triple.size() + 1), name});
    }
  }
}

// libstdc++ uses this header of glibc 2.32 wherever it finds one, and would now find the system's.
void hide_newer_glibc(const Path& sysroot) {
  const Path header = sysroot / "usr/include/sys/single_threaded.h";
  if (!is_folder(sysroot) || is_file(header)) return;
  write_file_atomically(
      header,
      "/* Written by cukit: this C library does not say whether a process has one thread. */\n"
      "#pragma once\nenum { __libc_single_threaded = 0 };\n");
}

// Older Clangs look for GCC's C++ headers only where older packages had them.
void link_cxx_headers(const Path& tree, const std::string& triple) {
  for (const Path& folder : entries_of(tree / "lib/gcc" / triple)) {
    if (!is_folder(folder / "include/c++")) continue;
    offer_link(tree, {formatted("{}/include/c++/{}", triple, folder.filename()),
                      formatted("../../../lib/gcc/{}/{}/include/c++", triple, folder.filename())});
  }
}

// setuptools and pkg-config name the system's folders, whose C library would then come before the sysroot's.
std::string specs_to_ignore_system_folders(const InstallPlatform& platform) {
  return formatted("*link:\n+ %<L/usr/lib/{0} %<L/lib/{0} %<L/usr/lib64 %<L/lib64 %<L/usr/lib\n\n",
                   platform.multiarch);
}

void extend_gcc_specs(const InstallPlan& plan, const InstallPlatform& platform, const Path& tree,
                      const Path& prefix) {
  for (const Path& folder : entries_of(tree / "lib/gcc" / platform.triple)) {
    std::optional<std::string> specs = try_read_file(folder / "specs");
    if (!specs) continue;
    // A sanitizer's library must be the compiler's own, so those programs keep the run path.
    if (link_against_baseline(plan, platform, tree, folder))
      specs = replace_all(*specs, "%{!static:-rpath ", "%{fsanitize=*:-rpath ");
    write_file_atomically(
        folder / "specs",
        formatted("{}\n\n*cpp:\n+ %{{!nostdinc:{}}}\n\n*link_libgcc:\n+ {}\n\n{}",
                  trim(replace_all(*specs, prefix.string(), escaped_for_specs(prefix.string()))),
                  join(system_include_flags(platform), " "), join(system_linker_flags(platform), " "),
                  specs_to_ignore_system_folders(platform)));
  }
}

void append_to_settings(const Path& file, const Strings& lines) {
  write_file_atomically(file,
                        formatted("{}\n{}\n", read_file_if_present(file).value_or(""), join(lines, "\n")));
}

// "$" keeps a flag for when Clang links. Clang before 20 lacks it, and there the flag would force a link.
std::string clang_linker_line(const InstallPlatform& platform) {
  return "$-Wl," + join(system_linker_flags(platform), ",");
}

void extend_clang_settings(const Version& version, const InstallPlatform& platform, const Path& tree) {
  Strings lines = system_include_flags(platform);
  if (version >= Version{20}) lines.push_back(clang_linker_line(platform));
  for (const char* const driver : {"clang", "clang++"}) {
    append_to_settings(tree / "bin" / formatted("{}-{}.cfg", platform.triple, driver), lines);
  }
}

void extend_icx_settings(const Version& version, const InstallPlatform& platform, const Path& tree,
                         const Path& prefix) {
  const std::string root = replace_all(replace_all(prefix.string(), "\\", "\\\\"), "\"", "\\\"");
  Strings lines = {formatted("--gcc-toolchain=\"{}\"", root),
                   formatted("--sysroot=\"{}/{}/sysroot\"", root, platform.triple),
                   "--target=" + platform.triple};
  append(lines, system_include_flags(platform));
  if (version >= Version{2025, 3}) lines.push_back(clang_linker_line(platform));
  for (const char* const driver : {"icx.cfg", "icpx.cfg"}) append_to_settings(tree / "bin" / driver, lines);
}

}  // namespace

std::string escaped_for_specs(const std::string& path) {
  std::string escaped;
  for (const char letter : path) {
    if (contains(" \t%\\|{};:#", std::string_view(&letter, 1))) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

void set_up_conda_compiler(const InstallPlan& plan, const InstallPlatform& platform, const Path& tree,
                           const Path& prefix) {
  // This machine's headers and libraries are of no use to a cross compiler.
  if (platform.is_cross) return;
  add_plain_names(tree, platform.triple);
  hide_newer_glibc(tree / platform.triple / "sysroot");
  if (plan.tool == Tool::Gcc) extend_gcc_specs(plan, platform, tree, prefix);
  if (plan.tool != Tool::Gcc) link_cxx_headers(tree, platform.triple);
  if (plan.tool == Tool::Clang) {
    extend_clang_settings(plan.version, platform, tree);
    for (const Path& folder : entries_of(tree / "lib/gcc" / platform.triple))
      link_against_baseline(plan, platform, tree, folder);
  }
  if (plan.tool == Tool::Icx) extend_icx_settings(plan.version, platform, tree, prefix);
}

}  // namespace cukit
