#include "setup/tool_request.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "compat/releases.hpp"
#include "compat/support.hpp"
#include "detect/architectures.hpp"
#include "detect/detect.hpp"
#include "detect/toolkit_layout.hpp"
#include "install/components.hpp"
#include "install/microsoft/source.hpp"
#include "install/store.hpp"
#include "install/wheels/linked_toolkit.hpp"
#include "os/system.hpp"
#include "setup/cross_tools.hpp"
#include "setup/resolve.hpp"

namespace cukit {
namespace {

bool has_component(const Toolkit& toolkit, const std::string& name) {
  const Component& component = component_named(name);
  if (!component.version.empty()) {
    // Only cukit's own installs record the versions of their components.
    const LinkedParts parts = linked_parts(toolkit.root).value_or(LinkedParts{toolkit.root});
    const std::optional<Installed> installed =
        installed_at(parts.target.empty() ? parts.compiler : parts.target_cuda);
    return installed && installed->plan.has_components({name});
  }
  if (has(toolkit.components, component.name)) return true;
  if (component.is_group()) return missing_components(toolkit, component.needs).empty();
  if (toolkit.version < component.in_compiler_until.value_or(Version())) return true;
  if (!component.libraries.empty()) {
    if (component.headers.empty()) return find_library(toolkit, component.libraries.front()).has_value();
    if (awaits_library(toolkit, component.libraries.front())) return false;
  }
  if (component.headers.empty()) {
    const auto is_there = [&](const std::string& program) {
      return find_program(program, {toolkit.nvcc.parent_path()}).has_value();
    };
    return is_there(component.name) || std::ranges::any_of(component.redist_programs, is_there);
  }
  return std::ranges::any_of(toolkit.include_folders, [&](const Path& folder) {
    return fs::exists(folder / component.headers.front());
  });
}

bool toolkit_satisfies(const Toolkit& toolkit, const std::string& request) {
  const std::optional<Version> version = parse_cuda_spec(request);
  if (!version) return request.empty() || real_path(toolkit_at(request).nvcc) == real_path(toolkit.nvcc);
  // An update's number, the 1 of 12.4.1, is not nvcc's own; only the store's folder names tell it.
  return version->size() <= 2 ? toolkit.version.matches(*version)
                              : compiler_folder(toolkit).filename() == formatted("cuda-{}", *version);
}

bool host_satisfies(const HostCompiler& host, const std::string& request) {
  const std::optional<HostSpec> spec = parse_host_spec(request);
  return spec ? spec->matches(host) : request.empty() || host_at(request).path == host.path;
}

bool compiles_for(const Release& release, const std::string& architecture) {
  return is_architecture_keyword(architecture) ||
         has(release.architectures, parse_architecture(architecture).value_or(0));
}

// cukit joins only its own installs with an environment's wheels; any other toolkit is whole as it is.
Toolkit with_wheels(const Toolkit& toolkit, const ToolRequest& request) {
  const bool gains = components_to_install(request, toolkit.version).size() < request.components.size();
  return gains && toolkit.layout == Layout::Store
             ? toolkit_at(link_toolkit({toolkit.root, request.site_packages}))
             : toolkit;
}

std::optional<Version> newest_release_for(const Strings& architectures, const Version& request) {
  std::optional<Version> newest;
  for (const Release& release : known_releases()) {
    const bool covers = std::ranges::all_of(
        architectures, [&](const std::string& architecture) { return compiles_for(release, architecture); });
    if (covers && release.cuda.matches(request.first(std::min<std::size_t>(request.size(), 2)))) {
      newest = release.cuda;
    }
  }
  return newest;
}

Choice lacking(std::string problem, const std::optional<std::string>& installable) {
  Choice choice;
  choice.problem = std::move(problem);
  choice.fix = "see what is here with `cukit detect`";
  if (installable) {
    choice.to_install = {*installable};
    choice.fix = formatted("run `cukit install {}`, or {}", *installable, choice.fix);
  }
  return choice;
}

// Whether the request leaves room for this compiler, as `msvc@2022` does for msvc@14.39.
bool host_allows(const std::string& host, const ToolSpec& compiler) {
  const std::optional<HostSpec> spec = parse_host_spec(host);
  return host.empty() || (spec && spec->family == HostFamily::Msvc && compiler.tool == Tool::Msvc &&
                          ToolSpec{Tool::Msvc, spec->version}.covers(compiler.version));
}

std::optional<std::string> host_to_install(const std::string& host, const std::vector<Toolkit>& toolkits) {
  const std::optional<HostSpec> spec = parse_host_spec(host);
  if (!spec || spec->family == HostFamily::Icc) return std::nullopt;
  if (spec->family != HostFamily::Msvc) return spec->string();
  if (!os::is_windows() || !microsoft_may_have({Tool::Msvc, spec->version})) return std::nullopt;
  const auto fitting = toolkits.empty() ? std::nullopt : compiler_to_install(release_of(toolkits.front()));
  return fitting && host_allows(host, parse_tool_spec(*fitting)) ? *fitting : spec->string();
}

}  // namespace

Choice lacking_toolkit(const ToolRequest& request, const Strings& shortfalls) {
  const std::optional<Version> version = parse_cuda_spec(request.cuda);
  std::optional<std::string> installable;
  if (request.cuda.empty() || version) {
    const std::optional<Version> newest =
        newest_release_for(request.architectures, version.value_or(Version()));
    if (version && (newest || request.architectures.empty())) installable = formatted("cuda@{}", *version);
    if (!version && newest) {
      installable = *newest == known_releases().back().cuda ? "cuda" : formatted("cuda@{}", *newest);
    }
  }
  const std::string absence =
      version ? formatted("CUDA {} is not installed", *version) : "no CUDA toolkit was found";
  Choice choice = lacking(shortfalls.empty() ? absence : join(shortfalls, "; "), installable);
  const Strings components = components_to_install(request, version.value_or(Version()));
  if (installable && !components.empty()) {
    choice.fix = formatted("run `cukit install {} --with {}`", *installable, join(components, ","));
  }
  return choice;
}

Strings missing_components(const Toolkit& toolkit, Strings components) {
  std::erase_if(components, [&](const std::string& name) { return has_component(toolkit, name); });
  return components;
}

ToolRequest layered(std::initializer_list<ToolRequest> layers) {
  ToolRequest request;
  for (const ToolRequest& layer : layers) {
    if (request.cuda.empty()) request.cuda = layer.cuda;
    if (request.host.empty()) request.host = layer.host;
    if (request.architectures.empty()) request.architectures = layer.architectures;
    if (!request.from.source) request.from.source = layer.from.source;
    if (!request.from.mirror) request.from.mirror = layer.from.mirror;
    if (request.site_packages.empty()) request.site_packages = layer.site_packages;
    if (!request.target) request.target = layer.target;
    append(request.components, layer.components);
    request.allow_unsupported |= layer.allow_unsupported;
  }
  return request;
}

std::string toolkit_shortfall(const Toolkit& toolkit, const ToolRequest& request) {
  const std::optional<Release> release = release_of(toolkit.version);
  for (const std::string& architecture : request.architectures) {
    if (release && !compiles_for(*release, architecture)) {
      return formatted("{} cannot compile for {}", title_of(toolkit), architecture);
    }
  }
  for (const std::string& component : request.components) {
    if (!has_component(toolkit, component)) return formatted("{} has no {}", title_of(toolkit), component);
  }
  return "";
}

bool satisfies(const Profile& profile, const ToolRequest& request) {
  try {
    const Toolkit toolkit = completed_toolkit(toolkit_at(profile.cuda));
    const HostCompiler host = host_of(profile);
    return toolkit_satisfies(toolkit, request.cuda) && host_satisfies(host, request.host) &&
           (!request.target || *request.target == cross_target_of(toolkit, host)) &&
           toolkit_shortfall(toolkit, request).empty();
  } catch (const Error&) {
    return false;  // whoever goes on to use the profile reports what is wrong with it
  }
}

Strings components_to_install(const ToolRequest& request, const Version& cuda) {
  Strings components = request.components;
  std::erase_if(components, [&](const std::string& name) {
    const Component component = component_named(name);
    return component.version.empty() && !component.headers.empty() &&
           wheels_have_header(request.site_packages, cuda, component.headers.front());
  });
  return components;
}

Choice choose_tools(const ToolRequest& request, const Notify& notify) {
  if (!request.target.value_or("").empty()) return choose_cross_tools(request, notify);
  Inventory inventory = select_inventory(request.cuda, request.host);
  for (Toolkit& toolkit : inventory.toolkits.found) toolkit = with_wheels(toolkit, request);
  Strings shortfalls;
  std::erase_if(inventory.toolkits.found, [&](const Toolkit& toolkit) {
    const std::string shortfall = toolkit_shortfall(toolkit, request);
    if (!shortfall.empty()) shortfalls.push_back(shortfall);
    return !shortfall.empty();
  });
  const bool is_particular = !request.cuda.empty() || !request.architectures.empty() || !shortfalls.empty();
  if (inventory.toolkits.found.empty() && is_particular) {
    return lacking_toolkit(request, shortfalls);
  }
  if (inventory.hosts.found.empty() && !request.host.empty()) {
    return lacking(formatted("no host compiler here is {}", request.host),
                   host_to_install(request.host, inventory.toolkits.found));
  }

  Choice choice = choose_pair(
      inventory, {.allow_unsupported = request.allow_unsupported, .toolkit_named = !request.cuda.empty()},
      notify);
  // Another tool is no help in place of one that was asked for by name.
  std::erase_if(choice.to_install, [&](const std::string& spec) {
    const ToolSpec tool = parse_tool_spec(spec);
    return tool.tool == Tool::Cuda ? !request.cuda.empty() : !host_allows(request.host, tool);
  });
  return choice;
}

Choice choose_keeping(ToolRequest request, const Profile& earlier, const Notify& notify) {
  if (!request.target) request.target = cross_target_of(earlier);
  const bool keeps_toolkit = satisfies(earlier, {.cuda = request.cuda, .target = request.target});
  const bool keeps_host = satisfies(earlier, {.host = request.host, .target = request.target});
  ToolRequest kept = request;
  if (keeps_host) kept.host = earlier.host.string();
  if (keeps_toolkit) {
    ToolRequest both = kept;
    both.cuda = earlier.cuda.string();
    // Consent was given for one pair, and does not pass to another.
    both.allow_unsupported |= earlier.allow_unsupported && keeps_host;
    if (Choice choice = choose_tools(both, notify); choice.chosen) return choice;
  }
  if (keeps_host) {
    if (Choice choice = choose_tools(kept, notify); choice.chosen) return choice;
  }
  return choose_tools(request, notify);
}

Error no_pair_error(const Choice& choice) {
  std::string hint = choice.fix;
  if (choice.forced && !contains(hint, "--allow-unsupported")) {
    hint += formatted("{}pass --allow-unsupported to `cukit config` or `cukit setup` to force {}",
                      hint.empty() ? "" : "; or ", pair_title(choice.forced->toolkit, choice.forced->host));
  }
  return Error(choice.problem, hint, ExitCode::NoToolchain);
}

std::vector<InstallRequest> installs_for(const ToolRequest& request, const Choice& choice) {
  std::vector<InstallRequest> requests;
  for (const std::string& spec : choice.to_install) {
    InstallRequest install{.spec = parse_tool_spec(spec), .from = {.mirror = request.from.mirror}};
    if (install.spec.tool == Tool::Cuda) {
      install.components = components_to_install(request, install.spec.version);
      if (!request.target.value_or("").empty())
        install.components = components_for(install.spec, install.components);
      install.from.source = request.from.source;
    }
    requests.push_back(std::move(install));
  }
  return requests;
}

Profile profile_with_pair(Profile earlier, const JudgedPair& pair) {
  earlier.cuda = pair.toolkit.nvcc;
  earlier.host = pair.host.path;
  earlier.host_script = pair.host.script;
  earlier.allow_unsupported = pair.verdict.needs_consent();
  return earlier;
}

}  // namespace cukit
