#include "base/settings.hpp"

#include <array>
#include <map>
#include <mutex>

#include "base/files.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// A place is a path or a URL.
enum class SettingKind { Switch, Number, Word, Place, PlaceOrWord, Places, Table };

struct SettingRow {
  std::string_view key;
  SettingKind kind;
};

constexpr auto kSettingRows = std::to_array<SettingRow>({
    {"base_dir", SettingKind::PlaceOrWord},
    {"cache", SettingKind::Word},
    {"cache_dir", SettingKind::Place},
    {"jobs", SettingKind::Number},
    {"mirror", SettingKind::Place},
    {"offline", SettingKind::Switch},
    {"only_arch", SettingKind::Word},
    {"plain", SettingKind::Switch},
    {"progress", SettingKind::Switch},
    {"remote_ca_cert", SettingKind::Place},
    {"remote_cache", SettingKind::PlaceOrWord},
    {"remote_cache_readonly", SettingKind::Switch},
    {"remote_cas", SettingKind::Word},
    {"remote_client_cert", SettingKind::Place},
    {"remote_client_key", SettingKind::Place},
    {"remote_exec", SettingKind::Word},
    {"remote_headers", SettingKind::Table},
    {"remote_instance", SettingKind::Word},
    {"remote_properties", SettingKind::Table},
    {"remote_strategy", SettingKind::Word},
    {"repair", SettingKind::Word},
    {"source", SettingKind::Word},
    {"split", SettingKind::Word},
    {"stores", SettingKind::Places},
    {"timeout", SettingKind::Number},
    {"warm", SettingKind::Word},
});

// The keys are variables' names in lower case and without CUKIT_.
using SettingValues = std::map<std::string, std::string, std::less<>>;

// A path starts at the file's folder, so that the current folder has no say.
std::string resolved_place(const std::string& written) {
  if (written.empty() || contains(written, "://")) return written;
  return (settings_folder() / with_home_expanded(written)).string();
}

std::string table_as_lines(const TomlReader& table) {
  std::string lines;
  for (const std::string& name : table.keys()) {
    const std::string line = formatted("{}={}", name, table.required_text(name));
    if (contains(line, "\n") || contains(name, "="))
      throw table.error_at(name, "no name here may hold `=`, and no value a line end");
    lines += "\n" + line;
  }
  return lines;
}

std::string spelled_as_variable(const toml::table& file, const SettingRow& row) {
  const TomlReader reader(file);
  switch (row.kind) {
    case SettingKind::Word:
      // `cache = false` means what `cache = "off"` does.
      if (!file[row.key].is_boolean()) return reader.required_text(row.key);
      [[fallthrough]];
    case SettingKind::Switch:
      return *reader.boolean(row.key) ? "1" : "0";
    case SettingKind::Number:
      return std::to_string(*reader.integer(row.key));
    case SettingKind::PlaceOrWord:
      if (has(Strings{"auto", "off"}, reader.required_text(row.key))) return reader.required_text(row.key);
      [[fallthrough]];
    case SettingKind::Place:
      return resolved_place(reader.required_text(row.key));
    case SettingKind::Table:
      return table_as_lines(*reader.table(row.key));
    case SettingKind::Places:
      break;
  }
  Strings places = reader.texts(row.key);
  for (std::string& place : places) place = resolved_place(place);
  return join(places, os::platform().list_separator);
}

SettingValues read_settings(const Path& path) {
  if (!is_file(path)) return {};
  const toml::table file = read_toml_file(path);
  const TomlReader reader(file);
  Strings keys = {"mirrors"};
  SettingValues values;
  for (const SettingRow& row : kSettingRows) {
    keys.emplace_back(row.key);
    if (reader.has(row.key)) values.emplace(row.key, spelled_as_variable(file, row));
  }
  reader.allow_only(keys);
  if (const std::optional<TomlReader> mirrors = reader.table("mirrors")) {
    mirrors->allow_only({"conda-forge", "pypi", "nvidia", "microsoft"});
    for (const std::string& source : mirrors->keys()) {
      values.emplace("mirror_" + replace_all(source, "-", "_"),
                     resolved_place(mirrors->required_text(source)));
    }
  }
  return values;
}

Path settings_file() { return settings_folder() / "settings.toml"; }

std::string key_of(std::string_view variable) {
  return lower_case(variable.substr(std::string_view("CUKIT_").size()));
}

}  // namespace

std::optional<std::string> setting(std::string_view variable) {
  if (std::optional<std::string> value = os::variable(variable)) return value;
  static std::mutex mutex;
  static Path loaded_from;
  static SettingValues values;
  const std::scoped_lock lock(mutex);
  if (const Path file = settings_file(); file != loaded_from) {
    values = read_settings(file);
    loaded_from = file;
  }
  const auto found = values.find(key_of(variable));
  return found == values.end() || found->second.empty() ? std::nullopt : std::optional(found->second);
}

std::string setting_name(std::string_view variable) {
  return os::variable(variable) ? std::string(variable)
                                : formatted("`{}` in {}", key_of(variable), settings_file());
}

Strings unknown_variables() {
  // The last five serve cukit's own build and tests.
  Strings known = split(
      "home profile mirror_conda_forge mirror_pypi mirror_nvidia mirror_microsoft asking_nvcc libraries "
      "portable exe under_test test_toolchains",
      " ");
  for (const SettingRow& row : kSettingRows) known.emplace_back(row.key);
  Strings sentences;
  for (const auto& [name, value] : os::all_variables()) {
    if (!lower_case(name).starts_with("cukit_") || value.empty()) continue;
    if (name == upper_case(name) && has(known, key_of(name))) continue;
    const std::optional<std::string> meant = closest_match(key_of(name), known);
    sentences.push_back(formatted("{} is no variable of cukit's, and has no effect{}", name,
                                  meant ? formatted("; did you mean CUKIT_{}?", upper_case(*meant)) : ""));
  }
  return sentences;
}

void require_valid_settings() { read_settings(settings_file()); }

bool switch_is_off(std::string_view variable) {
  return has(std::array{"0", "off", "no", "false"}, lower_case(setting(variable).value_or("")));
}

bool switch_is_on(std::string_view variable) { return setting(variable) && !switch_is_off(variable); }

}  // namespace cukit
