#include "setup/project/project.hpp"

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/toml.hpp"
#include "detect/architectures.hpp"
#include "install/plan.hpp"
#include "install/platform.hpp"

namespace cukit {
namespace {

std::string project_word(const TomlReader& reader, std::string_view key, std::string_view written,
                         const Strings& allowed) {
  std::string word = lower_case(trim(written));
  if (has(allowed, word)) return word;
  throw reader.error_at(key, formatted("`{}` cannot be `{}`", key, written),
                        "write one of " + join(allowed, ", "));
}

std::optional<std::string> project_choice(const TomlReader& reader, std::string_view key,
                                          const Strings& allowed) {
  const std::optional<std::string> written = reader.text(key);
  return written ? std::optional(project_word(reader, key, *written, allowed)) : std::nullopt;
}

// These words reach command lines, so they hold nothing that could pass for an option or a path.
Strings project_names(const TomlReader& reader, std::string_view key) {
  Strings names = split(lower_case(join(reader.texts(key), ",")), ", \t");
  for (const std::string& name : names) {
    if (name.starts_with('-') ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.@") != std::string::npos) {
      throw reader.error_at(key, formatted("`{}` in `{}` is not a plain name", name, key));
    }
  }
  return names;
}

Strings project_architectures(const TomlReader& reader) {
  const Strings written = reader.texts("arch");
  try {
    return architecture_list(written);
  } catch (const Error& wrong) {
    throw reader.error_at("arch", wrong.what(), wrong.hint());
  }
}

std::optional<std::string> project_host(const TomlReader& reader) {
  const std::optional<std::string> written = reader.text("host");
  if (!written) return std::nullopt;
  std::string host = lower_case(trim(*written));
  const std::size_t at = host.find('@');
  if (has(Strings{"gcc", "clang", "msvc", "icc", "icx"}, host.substr(0, at)) &&
      (at == std::string::npos || Version::parse(host.substr(at + 1)))) {
    return host;
  }
  throw reader.error_at(
      "host", formatted("`host` must be a compiler family and version, not `{}`", *written),
      "write gcc, clang, msvc, icc or icx, as in \"gcc@13\"; a project cannot name a program, but "
      "`cukit config --host PATH` can");
}

}  // namespace

std::optional<Path> find_project_file(const Path& folder) {
  for (Path place = folder;; place = place.parent_path()) {
    if (is_file(place / "cukit.toml")) return place / "cukit.toml";
    if (place == place.parent_path()) return std::nullopt;
  }
}

Project read_project(const Path& file) {
  const toml::table table = read_toml_file(file);
  const TomlReader reader(table);
  if (reader.integer("format").value_or(1) > 1) {
    throw reader.error_at("format", "this file is for a newer cukit", "update cukit");
  }
  for (const std::string_view key : {"mirror", "mirrors"}) {
    if (!reader.has(key)) continue;
    throw reader.error_at(key, "a project cannot choose a mirror",
                          "remove it; to use that mirror, pass --mirror or put it in your own settings.toml");
  }
  for (const std::string& key : reader.keys()) {
    if (!key.starts_with("remote")) continue;
    throw reader.error_at(key, "a project cannot choose a remote server",
                          "remove it, and set CUKIT_REMOTE_EXEC or `remote_exec` in your own settings.toml");
  }
  reader.allow_only(
      {"format", "cuda", "host", "components", "arch", "engine", "source", "platforms", "cache"});
  Project project{.file = file,
                  .cuda = reader.version("cuda"),
                  .host = project_host(reader),
                  .components = project_names(reader, "components"),
                  .architectures = project_architectures(reader),
                  .engine = project_choice(reader, "engine", {"nvcc", "clang"}),
                  .source = project_choice(reader, "source", source_names())};
  if (const std::optional<TomlReader> cache = reader.table("cache")) {
    for (const std::string& key : cache->keys()) {
      if (!key.starts_with("remote")) continue;
      throw cache->error_at(
          key, "a project cannot choose a remote cache",
          "remove it, and set CUKIT_REMOTE_CACHE or `remote_cache` in your own settings.toml");
    }
    cache->allow_only({"portable"});
    project.portable = cache->boolean("portable");
  }
  for (const std::string& platform : reader.texts("platforms")) {
    project.platforms.push_back(project_word(reader, "platforms", platform, platform_names()));
  }
  return project;
}

std::optional<Project> find_project() {
  std::error_code folder_is_gone;
  const Path folder = fs::current_path(folder_is_gone);
  const std::optional<Path> file = folder_is_gone ? std::nullopt : find_project_file(folder);
  return file ? std::optional(read_project(*file)) : std::nullopt;
}

}  // namespace cukit
