#include "profile/script_environment.hpp"

#include <set>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "detect/toolkit_layout.hpp"
#include "detect/windows/compiler.hpp"
#include "detect/windows/visual_studio.hpp"
#include "os/system.hpp"
#include "profile/script_environment_capture.hpp"

namespace cukit {
namespace {

constexpr std::int64_t kEnvironmentFormat = 2;

// Changes when Visual Studio is updated, and when a Windows SDK comes or goes.
std::string installation_stamp(const HostCompiler& host, const ScriptEffect& effect) {
  KeyBuilder stamp;
  stamp.add_number(kEnvironmentFormat).add_stamp(host.path).add_stamp(host.script->file);
  for (const auto& [variable, relative] :
       {std::pair("VSINSTALLDIR", "Common7/IDE/devenv.isolation.ini"),
        std::pair("VSINSTALLDIR", "VC/Tools/MSVC"), std::pair("WINDOWSSDKDIR", "Include")}) {
    const auto folder = effect.variables.find(variable);
    if (folder != effect.variables.end()) stamp.add_stamp(under(folder->second, relative));
  }
  return stamp.key();
}

std::optional<ScriptEffect> remembered_effect(const Path& file, const HostCompiler& host) {
  const std::optional<std::string> text = try_read_file(file);
  if (!text) return std::nullopt;
  try {
    const toml::table table = parse_toml(*text, file.string());
    const TomlReader reader(table);
    const std::optional<TomlReader> variables = reader.table("variables");
    const std::optional<TomlReader> prepended = reader.table("prepended");
    const std::optional<TomlReader> appended = reader.table("appended");
    if (!variables || !prepended || !appended) return std::nullopt;
    ScriptEffect effect;
    for (const std::string& name : variables->keys()) effect.variables[name] = variables->required_text(name);
    for (const std::string& name : prepended->keys()) effect.prepended[name] = prepended->texts(name);
    for (const std::string& name : appended->keys()) effect.appended[name] = appended->texts(name);
    if (reader.text("stamp") != installation_stamp(host, effect)) return std::nullopt;
    return effect;
  } catch (const Error&) {
    return std::nullopt;  // damaged, and so worked out again
  }
}

void remember_effect(const Path& file, const HostCompiler& host, const ScriptEffect& effect) {
  toml::table variables;
  for (const auto& [name, value] : effect.variables) variables.insert(name, value);
  toml::table prepended;
  for (const auto& [name, folders] : effect.prepended) prepended.insert(name, toml_array(folders));
  toml::table appended;
  for (const auto& [name, folders] : effect.appended) appended.insert(name, toml_array(folders));
  try_write_file_atomically(file, toml_text(toml::table{{"stamp", installation_stamp(host, effect)},
                                                        {"variables", std::move(variables)},
                                                        {"prepended", std::move(prepended)},
                                                        {"appended", std::move(appended)}}));
}

ScriptEffect effect_of_script(const HostCompiler& host) {
  const std::string key = KeyBuilder()
                              .add(host.path.string())
                              .add(host.script->file.string())
                              .add_list(host.script->arguments)
                              .key();
  const Path file = cache_folder() / "environments" / (key + ".toml");
  if (std::optional<ScriptEffect> effect = remembered_effect(file, host)) return *std::move(effect);
  ScriptEffect effect = capture_script(*host.script);
  remember_effect(file, host, effect);
  return effect;
}

std::string around_present_value(const std::string& name, Strings folders, const Strings& last) {
  append(folders, split(os::variable(name).value_or(""), ";"));
  append(folders, last);
  std::set<std::string> seen;
  std::erase_if(folders,
                [&](const std::string& folder) { return !seen.insert(comparable_path(folder)).second; });
  return join(folders, ";");
}

Paths unlisted_header_folders(const Toolkit& toolkit) {
  Paths folders = os::is_windows() ? toolkit.include_folders : Paths();
  std::erase_if(folders,
                [](const Path& folder) { return !contains(folder.generic_string(), "/include/targets/"); });
  return folders;
}

}  // namespace

os::EnvironmentChanges script_environment(const HostCompiler& host) {
  if (!host.script) return {};
  ScriptEffect effect = effect_of_script(host);
  os::EnvironmentChanges changes(effect.variables.begin(), effect.variables.end());
  for (const auto& [name, folders] : effect.appended) effect.prepended.try_emplace(name);
  for (const auto& [name, folders] : effect.prepended)
    changes[name] = around_present_value(name, folders, effect.appended[name]);
  // Without these, setuptools runs a vcvars of its own choosing.
  changes["DISTUTILS_USE_SDK"] = "1";
  changes["MSSDK"] = "1";
  return changes;
}

Exports with_open_lists(Exports exports, const Toolchain& toolchain) {
  if (!toolchain.host.script) return exports;
  const ScriptEffect effect = effect_of_script(toolchain.host);
  for (const auto& [name, folders] : effect.prepended)
    append(exports.prepended[name], Paths(folders.begin(), folders.end()));
  for (const auto& [name, folders] : effect.appended)
    exports.appended[name].insert(exports.appended[name].begin(), folders.begin(), folders.end());
  for (const Path& folder : unlisted_header_folders(toolchain.toolkit))
    exports.appended["INCLUDE"].push_back(folder.string());
  std::erase_if(exports.variables, [&](const auto& variable) {
    return exports.prepended.contains(variable.first) || exports.appended.contains(variable.first);
  });
  return exports;
}

void add_unlisted_headers(os::EnvironmentChanges& environment, const Toolkit& toolkit) {
  for (const Path& folder : unlisted_header_folders(toolkit)) {
    const std::string present = environment["INCLUDE"].value_or(os::variable("INCLUDE").value_or(""));
    environment["INCLUDE"] =
        has(split_search_path(present), folder) ? present : formatted("{};{}", present, folder);
  }
  for (const auto& [name, folders] :
       {std::pair("CPATH", toolkit.include_folders), {"LIBRARY_PATH", toolkit.library_folders}}) {
    for (const Path& folder : folders_apart(toolkit, folders)) {
      const std::string present = environment[name].value_or(os::variable(name).value_or(""));
      environment[name] = has(split_search_path(present), folder)
                              ? present
                              : formatted("{}{}{}", folder, present.empty() ? "" : ":", present);
    }
  }
}

Strings local_environment_arguments(const Toolkit& toolkit, const HostCompiler& host) {
  if (host.family != HostFamily::Msvc && !host.script) return {};
  Strings arguments = {"--use-local-env"};
  if (host.family != HostFamily::Msvc) return arguments;
  if (toolkit.version < Version{9, 2}) {
    const std::map<int, const char*> years = {{15, "2008"}, {16, "2010"}, {17, "2012"}, {18, "2013"}};
    const auto year = years.find(host.version.part(0));
    const char* const recent = host.version.part(1) < 10 ? "2015" : "2017";
    append(arguments, {"--cl-version", year != years.end() ? year->second : recent});
  }
  if (targets_32_bits(host.path)) append(arguments, {"--machine", "32"});
  return arguments;
}

}  // namespace cukit
