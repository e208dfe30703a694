#include "install/conda/runtime_baseline.hpp"

#include "base/elf_file.hpp"
#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "os/process.hpp"

namespace cukit {
namespace {

std::optional<TomlReader> baseline_of(const InstallPlan& plan) {
  for (const TomlReader& row : source_facts("conda-forge").tables("baselines")) {
    if (plan.glibc().value_or(Version()) >= *row.version("glibc")) return row.table("symbols");
  }
  return std::nullopt;
}

// A file that is there may be a link, or shared with another tree, so it is replaced.
void replace_in_tree(const Path& file, std::string_view bytes) {
  fs::remove(file);
  write_file_atomically(file, bytes);
}

std::string at_baseline(const Path& library, const TomlReader& baseline) {
  return with_symbol_versions(read_file(library), [&](std::string_view name) {
    const std::size_t mark = name.rfind('_');
    const std::optional<Version> newest = baseline.version(name.substr(0, mark));
    return !newest || Version::parse(name.substr(mark + 1)).value_or(Version()) <= *newest;
  });
}

bool build_nonshared(const Path& programs, const Path& archive) {
  const TempDir folder;
  write_file(folder.path() / "nonshared.cpp", embedded_file("libstdcxx_nonshared.cpp"));
  const auto runs = [&](const char* program, const Strings& arguments) {
    const os::EnvironmentChanges unset = {{"CPATH", {}}, {"CPLUS_INCLUDE_PATH", {}}, {"GCC_EXEC_PREFIX", {}}};
    return os::capture({programs / program, arguments, unset, folder.path()}).succeeded();
  };
  try {
    return runs(is_file(programs / "g++") ? "g++" : "clang++",
                {"-c", "-w", "-O2", "-fPIC", "-ffunction-sections", "nonshared.cpp"}) &&
           runs("ar", {"rcsD", archive.string(), "nonshared.o"});
  } catch (const Error&) {
    return false;  // this machine cannot run the compiler
  }
}

// Without the run path, programs need the system's copy of these. Where it has none, -l finds the archive.
void prefer_archives_that_system_lacks(const InstallPlatform& platform, const Path& gcc_folder) {
  for (const auto& [name, major] : {std::pair("libgomp", 1), {"libatomic", 1}, {"libquadmath", 0}}) {
    const std::string file = formatted("{}.so.{}", name, major);
    const bool is_in_system = is_file(Path("/usr/lib") / platform.multiarch / file) ||
                              is_file(Path("/usr/lib64") / file) || is_file(Path("/usr/lib") / file);
    if (!is_in_system && is_file(gcc_folder / formatted("{}.a", name)))
      fs::remove(gcc_folder / formatted("{}.so", name));
  }
}

}  // namespace

bool link_against_baseline(const InstallPlan& plan, const InstallPlatform& platform, const Path& tree,
                           const Path& gcc_folder) {
  const auto library_named = [&](const char* name) {
    for (const Path& folder : {gcc_folder, tree / platform.triple / "lib", tree / "lib"}) {
      if (is_file(folder / name)) return folder / name;
    }
    return Path();
  };
  const std::optional<TomlReader> baseline = baseline_of(plan);
  const Path libstdcxx = library_named("libstdc++.so.6");
  const Path libgcc = library_named("libgcc_s.so.1");
  if (!baseline || libstdcxx.empty() || libgcc.empty() || library_named("libstdc++.a").empty() ||
      !build_nonshared(tree / "bin", gcc_folder / "libstdc++_nonshared.a")) {
    return false;
  }
  replace_in_tree(gcc_folder / "libstdc++_baseline.so", at_baseline(libstdcxx, *baseline));
  replace_in_tree(gcc_folder / "libgcc_s_baseline.so", at_baseline(libgcc, *baseline));
  replace_in_tree(
      gcc_folder / "libstdc++.so",
      "/* Written by cukit. */\nGROUP(libstdc++_baseline.so libstdc++_nonshared.a libstdc++.a)\n");
  replace_in_tree(gcc_folder / "libgcc_s.so", "/* Written by cukit. */\nGROUP(libgcc_s_baseline.so -lgcc)\n");
  prefer_archives_that_system_lacks(platform, gcc_folder);
  return true;
}

}  // namespace cukit
