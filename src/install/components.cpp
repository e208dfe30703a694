#include "install/components.hpp"

#include <set>

#include "base/facts.hpp"
#include "base/text.hpp"

namespace cukit {
namespace {

std::vector<Component> load_components() {
  const toml::table facts = load_facts("components");
  std::vector<Component> components;
  for (const TomlReader& row : TomlReader(facts).tables("component")) {
    row.allow_only({"name", "summary", "aliases", "headers", "libraries", "needs", "conda", "wheels",
                    "redist", "in_compiler_until", "redist_product"});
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
                          .redist_product = row.text("redist_product")});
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

const Component& component_named(std::string_view name) {
  const std::string wanted = replace_all(lower_case(trim(name)), "_", "-");
  Strings names;
  for (const Component& component : known_components()) {
    if (component.name == wanted || has(component.aliases, wanted)) return component;
    names.push_back(component.name);
  }
  const std::optional<std::string> meant = closest_match(wanted, names);
  throw Error(formatted("CUDA has no component `{}`", name),
              meant ? formatted("did you mean `{}`?", *meant) : "the components are " + join(names, ", "),
              ExitCode::Usage);
}

Strings with_needed_components(const Strings& names) {
  std::set<std::string> found;
  for (Strings waiting = names; !waiting.empty();) {
    const Component& component = component_named(waiting.back());
    waiting.pop_back();
    if (found.insert(component.name).second) append(waiting, component.needs);
  }
  return {found.begin(), found.end()};
}

std::vector<Component> separate_components(const Strings& names, const Version& cuda) {
  std::vector<Component> components;
  for (const std::string& name : names) {
    const Component& component = component_named(name);
    if (cuda >= component.in_compiler_until.value_or(Version())) components.push_back(component);
  }
  return components;
}

}  // namespace cukit
