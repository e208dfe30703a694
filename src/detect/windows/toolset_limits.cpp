#include "detect/windows/toolset_limits.hpp"

#include "base/facts.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "detect/windows/compiler.hpp"
#include "detect/windows/search.hpp"
#include "detect/windows/visual_studio.hpp"

namespace cukit {
namespace {

constexpr int kStudio2022 = 17;

os::Command command_that_adds(const TomlReader& toolset) {
  const std::int64_t oldest_studio = toolset.integer("studio").value_or(0);
  // The workload brings a Visual Studio's own toolset, whose side-by-side name may not exist there.
  const auto component_for = [&](std::int64_t studio) {
    const bool is_own = studio == oldest_studio && toolset.boolean("own").value_or(false);
    return is_own ? std::string() : toolset.required_text("component");
  };
  for (const VisualStudio& studio : find_visual_studios()) {
    if (studio.version.part(0) < oldest_studio) continue;
    return installer_command(studio, component_for(studio.version.part(0)));
  }
  const std::string component = component_for(std::max<std::int64_t>(oldest_studio, kStudio2022));
  return {"winget",
          {"install",
           formatted("Microsoft.VisualStudio.{}BuildTools", oldest_studio > kStudio2022 ? "" : "2022."),
           "--override",
           formatted("--wait --passive --add Microsoft.VisualStudio.Workload.VCTools{} --includeRecommended",
                     component.empty() ? "" : " --add " + component)}};
}

std::vector<TomlReader> advised_toolsets() {
  static const toml::table kFacts = load_facts("visual_studio");
  return TomlReader(kFacts).tables("toolsets");
}

Version compiler_of(const TomlReader& toolset) { return toolset.version("compiler").value_or(Version()); }

// With `installable`, only those that `cukit install` takes unasked.
std::optional<TomlReader> newest_toolset_for(const Version& cuda, const Version& greatest_msvc,
                                             bool installable = false) {
  for (const TomlReader& toolset : advised_toolsets()) {
    if (installable &&
        (!toolset.boolean("installable").value_or(false) || runtime_too_old_for(compiler_of(toolset))))
      continue;
    if (toolset_suits(compiler_of(toolset), cuda, greatest_msvc)) return toolset;
  }
  return std::nullopt;
}

std::optional<HostCompiler> present_toolset(const TomlReader& toolset) {
  for (const HostCompiler& host : find_windows_hosts().found) {
    if (host.family == HostFamily::Msvc && host.version.matches(compiler_of(toolset))) return host;
  }
  return std::nullopt;
}

std::string advice_for_present_toolset(const HostCompiler& host) {
  const int minor = host.version.part(1);
  return formatted(
      "MSVC 14.{0} suits this toolkit and is here: run `cukit check --host msvc@14.{0}`, and if that fails, "
      "{1}",
      minor,
      is_store_toolset(host.path)   ? formatted("run `cukit uninstall msvc@14.{}` and `cukit setup`", minor)
      : find_windows_sdks().empty() ? "add a Windows SDK in the Visual Studio Installer"
                                    : "choose Repair in the Visual Studio Installer");
}

}  // namespace

std::optional<Version> least_cuda_for(const HostCompiler& host) {
  const std::optional<Path> toolset = toolset_folder_of(host.path);
  if (host.family != HostFamily::Msvc || !toolset) return std::nullopt;
  const std::optional<std::string> header = try_read_file(*toolset / "include" / "yvals_core.h");
  if (!header) return std::nullopt;
  // The wording of the message has outlasted several forms of the condition around it.
  constexpr std::string_view kMessage = "expected CUDA ";
  const std::size_t found = header->find(kMessage);
  if (found == std::string::npos) return std::nullopt;
  const std::string_view rest = std::string_view(*header).substr(found + kMessage.size());
  return Version::parse(rest.substr(0, rest.find(' ')));
}

bool toolset_suits(const Version& compiler, const Version& cuda, const Version& greatest_msvc) {
  // A toolset that has no row of its own goes by the next newer one.
  Version least_cuda;
  for (const TomlReader& toolset : advised_toolsets()) {
    if (least_cuda.empty() || compiler_of(toolset) >= compiler)
      least_cuda = toolset.version("least_cuda").value_or(Version());
  }
  return cuda >= least_cuda && compiler.first(greatest_msvc.size()) <= greatest_msvc;
}

std::optional<std::string> toolset_to_install(const Version& cuda, const Version& greatest_msvc) {
  const std::optional<TomlReader> toolset = newest_toolset_for(cuda, greatest_msvc, true);
  return toolset ? std::optional(formatted("msvc@14.{}", compiler_of(*toolset).part(1))) : std::nullopt;
}

std::optional<os::Command> toolset_installer(const Version& cuda, const Version& greatest_msvc) {
  const std::optional<TomlReader> toolset = newest_toolset_for(cuda, greatest_msvc);
  if (!toolset || present_toolset(*toolset)) return std::nullopt;
  return command_that_adds(*toolset);
}

std::string toolset_advice(const Version& cuda, const Version& greatest_msvc) {
  if (const std::optional<TomlReader> toolset = newest_toolset_for(cuda, greatest_msvc)) {
    if (const std::optional<HostCompiler> host = present_toolset(*toolset))
      return advice_for_present_toolset(*host);
    const std::optional<std::string> spec = toolset_to_install(cuda, greatest_msvc);
    return formatted("{}add the MSVC 14.{} toolset with: {}",
                     spec ? formatted("run `cukit install {}`, or as an administrator ", *spec) : "",
                     compiler_of(*toolset).part(1), as_typed(command_that_adds(*toolset)));
  }
  return formatted(
      "no Visual Studio that Microsoft still offers works with CUDA {}; run `cukit install cuda` for a newer "
      "toolkit",
      cuda.first(2));
}

}  // namespace cukit
