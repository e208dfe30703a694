#include "detect/windows/search.hpp"

#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/places.hpp"
#include "detect/windows/compiler.hpp"
#include "detect/windows/visual_studio.hpp"
#include "os/registry.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

Paths entries_under(std::string_view variable, const Path& relative) {
  const std::optional<Path> folder = under_variable(variable, relative);
  return folder ? entries_of(*folder) : Paths();
}

void keep_first_of_each(Paths& paths, bool (*exists)(const Path&)) {
  std::set<std::string> seen;
  std::erase_if(
      paths, [&](const Path& path) { return !exists(path) || !seen.insert(comparable_path(path)).second; });
}

Paths oneapi_compilers() {
  Paths releases = entries_under("ONEAPI_ROOT", "compiler");
  append(releases, entries_under("ProgramFiles(x86)", "Intel/oneAPI/compiler"));
  Paths compilers;
  for (const Path& release : releases) {
    if (!Version::parse(release.filename().string())) continue;  // "latest" is a link to one of the others
    // oneAPI 2024 dropped the `windows` level, and the classic compiler.
    for (const char* place : {"bin/icx.exe", "windows/bin/icx.exe", "windows/bin/intel64/icl.exe"}) {
      compilers.push_back(under(release, place));
    }
  }
  return compilers;
}

}  // namespace

Search<HostCompiler> find_windows_hosts() {
  Search<HostCompiler> search;
  Paths compilers;
  // An open developer prompt says what its user wants, and may be of a Visual Studio that nothing lists.
  if (const std::optional<Path> in_prompt = find_on_path("cl.exe"))
    compilers.push_back(x64_compiler_for(*in_prompt));
  for (const VisualStudio& studio : find_visual_studios()) {
    const Paths own = compilers_of_studio(studio.root);
    append(compilers, own);
    if (!own.empty()) continue;
    const std::string remedy = studio.has_installer() ? "add it with: " + as_typed(installer_command(studio))
                                                      : "add Visual C++ with its set-up program";
    search.rejected.push_back({studio.root, "this Visual Studio has no C++ workload; " + remedy});
  }
  for (const Path& install : store_entries()) append(compilers, compilers_of_studio(install));
  append(compilers, oneapi_compilers());
  for (const char* name : {"icx.exe", "icl.exe"}) {
    if (const std::optional<Path> intel = find_on_path(name)) compilers.push_back(*intel);
  }
  keep_first_of_each(compilers, is_file);
  for (const Path& compiler : compilers) {
    try {
      search.found.push_back(identify_windows_compiler(compiler.lexically_normal()));
    } catch (const Error& error) {
      search.rejected.push_back({compiler, error.what()});
    }
  }
  return search;
}

HostCompiler windows_host_at(const Path& compiler) {
  const Path named = fs::absolute(compiler).lexically_normal();
  Paths candidates = {named, Path(named) += ".exe", named / "cl.exe", named / "icx.exe", named / "icl.exe"};
  append(candidates, compilers_of_studio(named));
  const auto found = std::ranges::find_if(candidates, is_file);
  if (found == candidates.end()) {
    throw Error(formatted("there is no compiler at {}", named),
                "name a cl.exe, or a Visual Studio's folder; `cukit detect` lists them",
                ExitCode::NoToolchain);
  }
  return identify_windows_compiler(*found);
}

Paths windows_toolkit_roots() {
  Paths roots;
  for (const auto& [name, value] : os::all_variables()) {
    if (name == "CUDA_PATH" || name.starts_with("CUDA_PATH_V")) roots.emplace_back(value);
  }
  constexpr std::string_view kKey = R"(SOFTWARE\NVIDIA Corporation\GPU Computing Toolkit\CUDA)";
  for (const std::string& release : os::registry_subkeys(kKey)) {
    roots.emplace_back(os::registry_text(formatted(R"({}\{})", kKey, release), "InstallDir").value_or(""));
  }
  append(roots, entries_under("ProgramFiles", "NVIDIA GPU Computing Toolkit/CUDA"));

  // CUDA_PATH is the user's choice. After it the newest comes first, going by names such as v12.4.
  std::ranges::sort(roots, std::greater(), [](const Path& root) {
    return std::tuple(root == os::variable("CUDA_PATH").value_or(""),
                      Version::parse(replace_all(root.filename().string(), "v", "")).value_or(Version()),
                      root);
  });
  keep_first_of_each(roots, is_folder);
  return roots;
}

std::vector<WindowsSdk> find_windows_sdks() {
  // The two views of the registry may name different folders, of which only one holds an SDK.
  Paths roots = {under_variable("ProgramFiles(x86)", "Windows Kits/10").value_or("")};
  for (const char* const view : {"", "WOW6432Node\\"}) {
    const std::string key = formatted(R"(SOFTWARE\{}Microsoft\Windows Kits\Installed Roots)", view);
    roots.emplace(roots.begin(), os::registry_text(key, "KitsRoot10").value_or(""));
  }
  for (const Path& install : store_entries()) roots.push_back(under(install, "Windows Kits/10"));
  keep_first_of_each(roots, is_folder);
  std::vector<WindowsSdk> sdks;
  for (const Path& root : roots) {
    for (const Path& headers : entries_of(root / "Include")) {
      const std::optional<Version> version = Version::parse(headers.filename().string());
      if (version && is_file(headers / "um" / "Windows.h")) sdks.push_back({*version, root});
    }
  }
  std::ranges::sort(sdks, std::greater(), &WindowsSdk::version);
  return sdks;
}

}  // namespace cukit
