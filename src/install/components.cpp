#include "install/components.hpp"

#include <map>

#include "base/facts.hpp"
#include "base/text.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// NVIDIA's archives hold both kinds of library, and its wheels only the shared ones.
Component static_variant(const Component& shared, const std::string& conda_package) {
  Component variant{.name = shared.name + "-static",
                    .summary = formatted("The static libraries of {}", shared.name),
                    .needs = {shared.name, "culibos"},
                    .conda_packages = {conda_package},
                    .redist_archives = shared.redist_archives,
                    .in_compiler_until = shared.in_compiler_until};
  for (const std::string& library : shared.libraries) variant.libraries.push_back(library + "_static");
  return variant;
}

std::vector<Component> load_components() {
  const toml::table facts = load_facts("components");
  std::vector<Component> components;
  for (const TomlReader& row : TomlReader(facts).tables("component")) {
    row.allow_only({"name", "summary", "aliases", "headers", "libraries", "needs", "conda", "wheels",
                    "conda_static", "redist", "in_compiler_until", "redist_product", "redist_programs"});
    components.push_back({.name = row.required_text("name"),
                          .summary = row.text("summary").value_or(""),
                          .aliases = row.texts("aliases"),
                          .headers = row.texts("headers"),
                          .libraries = row.texts("libraries"),
                          .needs = row.texts("needs"),
                          .conda_packages = row.texts("conda"),
                          .wheels = row.texts("wheels"),
                          .redist_archives = row.texts("redist"),
                          .in_compiler_until = row.version("in_compiler_until"),
                          .redist_product = row.text("redist_product"),
                          .redist_programs = row.texts("redist_programs")});
    // GPUDirect Storage exists only on Linux.
    if (os::is_windows()) std::erase(components.back().needs, "cufile");
    if (const std::optional<std::string> package = row.text("conda_static"))
      components.push_back(static_variant(components.back(), *package));
  }
  return components;
}

}  // namespace

const std::vector<Component>& known_components() {
  static const std::vector<Component> kComponents = load_components();
  return kComponents;
}

std::optional<Component> component_with_header(std::string_view header) {
  for (const Component& component : known_components()) {
    for (const std::string& known : component.headers) {
      if (known.ends_with('/') ? header.starts_with(known) : header == known) return component;
    }
  }
  return std::nullopt;
}

std::optional<Component> component_with_library(std::string_view library) {
  for (const Component& component : known_components()) {
    if (has(component.libraries, library)) return component;
  }
  return std::nullopt;
}

Component component_named(std::string_view request) {
  const std::string_view name = trim(request.substr(0, request.find('@')));
  const std::optional<Version> version =
      contains(request, "@") ? Version::parse(trim(request.substr(request.find('@') + 1))) : Version();
  if (!version) {
    throw Error(formatted("`{}` has no valid version", request),
                formatted("write numbers and dots after `{}@`, or leave the version out", name),
                ExitCode::Usage);
  }
  const std::string wanted = replace_all(lower_case(name), "_", "-");
  Strings names;
  for (const Component& component : known_components()) {
    names.push_back(component.name);
    if (component.name != wanted && !has(component.aliases, wanted)) continue;
    Component found = component;
    found.version = *version;
    return found;
  }
  const std::optional<std::string> meant = closest_match(wanted, names);
  throw Error(formatted("CUDA has no component `{}`", name),
              meant ? formatted("did you mean `{}`?", *meant) : "the components are " + join(names, ", "),
              ExitCode::Usage);
}

Strings with_needed_components(const Strings& requests) {
  std::map<std::string, Version> found;
  for (Strings waiting = requests; !waiting.empty();) {
    const Component component = component_named(waiting.back());
    waiting.pop_back();
    if (component.is_group()) {
      append(waiting, component.needs);
      continue;
    }
    const auto [entry, is_new] = found.emplace(component.name, component.version);
    if (is_new) append(waiting, component.needs);
    if (component.version.matches(entry->second)) entry->second = component.version;
    if (entry->second.matches(component.version)) continue;
    throw Error(
        formatted("{} is asked for as both {} and {}", component.name, component.version, entry->second),
        "name one version", ExitCode::Usage);
  }
  Strings needed;
  for (const auto& [name, version] : found)
    needed.push_back(version.empty() ? name : formatted("{}@{}", name, version));
  return needed;
}

Strings component_names(const Strings& requests) {
  Strings names = with_needed_components(requests);
  for (std::string& name : names) name = name.substr(0, name.find('@'));
  return names;
}

std::string wheel_project(const std::string& pattern, const Version& cuda) {
  return replace_all(pattern, "{major}", cuda.first(1).string());
}

std::vector<Component> separate_components(const Strings& names, const Version& cuda) {
  std::vector<Component> components;
  for (const std::string& name : names) {
    const Component component = component_named(name);
    if (cuda >= component.in_compiler_until.value_or(Version())) components.push_back(component);
  }
  return components;
}

}  // namespace cukit
