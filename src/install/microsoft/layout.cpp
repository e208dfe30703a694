#include "install/microsoft/layout.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/windows/visual_studio.hpp"
#include "install/platform.hpp"

namespace cukit {
namespace {

bool matches_any_glob(const std::string& entry, const Strings& patterns) {
  const std::string lower = lower_case(entry);
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return matches_glob(lower, pattern); });
}

// Returns the name of the newest version's folder that holds `inside`. A package's own version is no guide:
// 14.44.35228 unpacks into 14.44.35207.
std::optional<std::string> version_holding(const Path& parent, const Path& inside) {
  std::optional<std::string> newest;
  for (const Path& folder : entries_of(parent)) {
    const std::string name = folder.filename().string();
    if (Version::parse(name) > Version::parse(newest.value_or("")) && fs::exists(under(folder, inside)))
      newest = name;
  }
  return newest;
}

// Visual Studio's installer puts these DLLs into System32, where programs find them.
std::string runtime_lines(const Path& tree) {
  const Path redist = under(tree, "VC/Redist/MSVC");
  const std::optional<std::string> version = version_holding(redist, "x64");
  if (!version) return "";
  std::string lines = formatted("set \"VCToolsRedistDir=%VCINSTALLDIR%Redist\\MSVC\\{}\\\"\n", *version);
  for (const std::string kind : {"x64", "debug_nonredist/x64"}) {
    for (const Path& folder : entries_of(under(redist / *version, kind))) {
      const std::string name = folder.filename().string();
      if (leading_identifier(replace_all(name, ".", "_")).size() == name.size())
        lines +=
            formatted("set \"PATH=%PATH%;%VCToolsRedistDir%{}\\{}\"\n", replace_all(kind, "/", "\\"), name);
    }
  }
  return lines;
}

}  // namespace

std::optional<std::string> place_in_toolset(const std::string& entry) {
  static const Strings kSkipped = source_facts("microsoft").texts("skipped");
  if (!matches_any_glob(entry, {"contents/vc/*"}) || matches_any_glob(entry, kSkipped)) return std::nullopt;
  return entry.substr(entry.find('/') + 1);
}

std::optional<std::string> place_in_sdk(const std::string& entry, const std::string& package_version) {
  const std::string path = entry.substr(entry.find('/') + 1);
  if (matches_any_glob(entry, {"c/include/*", "c/bin/10.*/x64/*"})) return "Windows Kits/10/" + path;
  if (!matches_any_glob(entry, {"c/um/x64/*", "c/ucrt/x64/*"})) return std::nullopt;
  // The package 10.0.26100.6584 is an update of the SDK 10.0.26100.0.
  return formatted("Windows Kits/10/Lib/{}.0/{}",
                   Version::parse(package_version).value_or(Version()).first(3), path);
}

void write_vcvars(const Path& tree, const std::string& id) {
  const auto required_version = [&](const char* parent, const char* file) {
    if (std::optional<std::string> version = version_holding(under(tree, parent), file)) return *version;
    throw Error(formatted("the packages of {} hold no {}", id, Path(file).filename()),
                "nothing was installed; try another mirror");
  };
  const std::string toolset = required_version("VC/Tools/MSVC", "bin/Hostx64/x64/cl.exe");
  const std::string sdk = required_version("Windows Kits/10/Include", "um/Windows.h");
  const Version series = Version::parse(toolset)->first(2);
  std::string script = replace_all(embedded_file("vcvarsall.bat"), "\r", "");
  for (const auto& [mark, value] : {std::pair("{toolset}", toolset),
                                    {"{series}", series.string()},
                                    {"{studio}", series.part(1) < 30   ? "16"
                                                 : series.part(1) < 50 ? "17"
                                                                       : "18"},
                                    {"{sdk}", sdk},
                                    {"{runtime}\n", runtime_lines(tree)}}) {
    script = replace_all(script, mark, value);
  }
  const Path folder = under(tree, "VC/Auxiliary/Build");
  write_file_atomically(folder / "vcvarsall.bat", replace_all(script, "\n", "\r\n"));
  write_file_atomically(folder / "vcvars64.bat", "@call \"%~dp0vcvarsall.bat\" x64 %*\r\n");
  write_file_atomically(folder / "Microsoft.VCToolsVersion.default.txt", toolset + "\r\n");
}

}  // namespace cukit
