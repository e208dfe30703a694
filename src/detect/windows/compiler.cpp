#include "detect/windows/compiler.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "detect/places.hpp"
#include "detect/windows/visual_studio.hpp"
#include "os/process.hpp"
#include "os/registry.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

std::string lower_name(const Path& path) { return lower_case(path.filename().string()); }

HostFamily windows_family_of(const Path& compiler) {
  const std::string name = lower_case(compiler.stem().string());
  if (name == "cl") return HostFamily::Msvc;
  if (name == "icl") return HostFamily::Icc;
  if (name == "icx" || name == "icx-cl") return HostFamily::Icx;
  throw Error(formatted("nvcc cannot use {} on Windows", compiler),
              "name Microsoft's cl.exe, or a Visual Studio's folder; `cukit detect` lists them",
              ExitCode::NoToolchain);
}

std::optional<EnvironmentScript> vcvars_of(const Path& compiler) {
  const std::optional<Path> studio = studio_around(compiler);
  if (!studio) return std::nullopt;
  const std::string target = lower_name(compiler.parent_path());
  if (const std::optional<Path> toolset = toolset_folder_of(compiler)) {
    const std::string host = lower_name(compiler.parent_path().parent_path()).substr(4);
    return EnvironmentScript{
        under(*studio, "VC/Auxiliary/Build/vcvarsall.bat"),
        {host == target ? target : host + "_" + target, "-vcvars_ver=" + toolset->filename().string()}};
  }
  if (target == "bin") return EnvironmentScript{compiler.parent_path() / "vcvars32.bat"};
  // 2008 Express keeps these scripts where its vcvarsall.bat does not look.
  const Path beside = under(*studio, formatted("VC/bin/vcvars{}.bat", target == "amd64" ? "64" : target));
  if (is_file(beside)) return EnvironmentScript{beside};
  return EnvironmentScript{under(*studio, "VC/vcvarsall.bat"), {target}};
}

std::optional<EnvironmentScript> setvars_of(const Path& compiler) {
  for (Path folder = compiler.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (lower_name(folder) == "compiler") {
      return EnvironmentScript{folder.parent_path() / "setvars.bat", {"intel64"}};
    }
  }
  return std::nullopt;
}

std::string banner_of(const Path& compiler) {
  // These two variables may hold /nologo.
  os::Command command{.program = compiler, .environment = {{"CL", std::nullopt}, {"_CL_", std::nullopt}}};
  // The older compilers load DLLs that lie elsewhere in their Visual Studio.
  if (const std::optional<Path> studio = studio_around(compiler)) {
    command.environment["PATH"] = join({under(*studio, "Common7/IDE").string(),
                                        under(*studio, "VC/bin").string(), os::variable("PATH").value_or("")},
                                       os::platform().list_separator);
  }
  const os::Completed run = os::capture(command, {.timeout = std::chrono::seconds(20)});
  return run.err + run.out;
}

}  // namespace

std::optional<Version> version_in_banner(std::string_view banner) {
  constexpr std::string_view kDigits = "0123456789.";
  while (!banner.empty()) {
    const std::string_view run = banner.substr(0, banner.find_first_not_of(kDigits));
    if (const std::optional<Version> version = Version::parse(run); version && version->size() >= 3) {
      return version->first(3);
    }
    banner.remove_prefix(std::max<std::size_t>(run.size(), 1));
  }
  return std::nullopt;
}

std::optional<Path> toolset_folder_of(const Path& compiler) {
  const Path host = compiler.parent_path().parent_path();
  if (!lower_name(host).starts_with("host")) return std::nullopt;
  return host.parent_path().parent_path();
}

std::optional<EnvironmentScript> script_of_compiler(const Path& compiler) {
  const std::optional<EnvironmentScript> script =
      windows_family_of(compiler) == HostFamily::Msvc ? vcvars_of(compiler) : setvars_of(compiler);
  return script && is_file(script->file) ? script : std::nullopt;
}

bool is_store_toolset(const Path& compiler) {
  const auto holds_it = [&](const Path& install) {
    return is_within(comparable_path(compiler), comparable_path(install));
  };
  return toolset_folder_of(compiler) && std::ranges::any_of(store_entries(), holds_it);
}

std::optional<Version> runtime_too_old_for(const Version& toolset) {
  // From this version on, std::mutex needs an msvcp140.dll that is at least as new.
  constexpr int kConstexprMutex = 40;
  const std::optional<std::string> written =
      os::registry_text(R"(SOFTWARE\Microsoft\VisualStudio\14.0\VC\Runtimes\x64)", "Version");
  const std::optional<Version> runtime = Version::parse(replace_all(written.value_or(""), "v", ""));
  return runtime && runtime->part(1) < kConstexprMutex && toolset.part(1) >= kConstexprMutex ? runtime
                                                                                             : std::nullopt;
}

std::optional<std::string> warning_of_old_runtime(const HostCompiler& host) {
  const std::optional<Version> runtime = runtime_too_old_for(host.version);
  if (!runtime || !is_store_toolset(host.path)) return std::nullopt;
  return formatted(
      "warning: Windows loads its own C++ runtime {} first, and with that a program of this compiler crashes "
      "when it locks a std::mutex. Update it with https://aka.ms/vs/17/release/vc_redist.x64.exe, or compile "
      "with -D_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR",
      runtime->first(2));
}

bool targets_32_bits(const Path& compiler) {
  const Path folder = compiler.parent_path();
  return lower_name(folder).ends_with("x86") ||
         (lower_name(folder) == "bin" && lower_name(folder.parent_path()) == "vc");
}

Path x64_compiler_for(const Path& compiler) {
  const std::optional<Path> studio = targets_32_bits(compiler) ? studio_around(compiler) : std::nullopt;
  const auto toolset = [](const Path& file) { return comparable_path(toolset_folder_of(file).value_or("")); };
  for (const Path& other : studio ? compilers_of_studio(*studio) : Paths()) {
    if (!targets_32_bits(other) && toolset(other) == toolset(compiler)) return other;
  }
  return compiler;
}

HostCompiler identify_windows_compiler(const Path& compiler) {
  const HostFamily family = windows_family_of(compiler);
  const std::optional<Version> version = version_in_banner(banner_of(compiler));
  if (!version) {
    throw Error(formatted("{} does not print its version", compiler),
                "repair it with the installer that it came with", ExitCode::NoToolchain);
  }
  return {.family = family, .version = *version, .path = compiler, .script = script_of_compiler(compiler)};
}

}  // namespace cukit
