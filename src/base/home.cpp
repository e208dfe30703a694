#include "base/home.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/settings.hpp"
#include "os/files.hpp"
#include "os/folders.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

// A user without a home folder, as in many containers, has one among the temporary files.
Path usual_folder(os::UserFolder kind) {
  try {
    return os::user_folder(kind);
  } catch (const Error&) {
    const std::optional<Path> temporary = os::private_temporary_folder();
    if (!temporary) throw;
    return kind == os::UserFolder::Cache ? *temporary / "cache" : *temporary;
  }
}

Path state_folder(os::UserFolder kind) {
  const std::optional<std::string> home = os::variable("CUKIT_HOME");
  if (!home) return usual_folder(kind);
  return kind == os::UserFolder::Cache ? fs::absolute(*home) / "cache" : fs::absolute(*home);
}

bool is_writable_place(Path folder) {
  while (!os::stamp_of(folder) && folder.has_relative_path()) folder = folder.parent_path();
  return os::may_write_in(folder);
}

// With no stand-in to be had, the write itself reports the usual folder.
Path writable_folder(const Path& usual) {
  if (is_writable_place(usual)) return usual;
  std::optional<Path> parent = usual_folder(os::UserFolder::Cache);
  if (!is_writable_place(*parent)) parent = os::private_temporary_folder();
  if (!parent) return usual;
  return *parent / "stand-ins" / hash_of(usual.parent_path().string()).substr(0, 12) / usual.filename();
}

}  // namespace

Path with_home_expanded(const std::string& written) {
  const std::optional<Path> home =
      written.starts_with("~/") || written.starts_with("~\\") ? os::home_folder() : std::nullopt;
  return home ? *home / written.substr(2) : Path(written);
}

Path settings_folder() { return state_folder(os::UserFolder::Settings); }

Path profile_path(const Path& relative) {
  const Path usual = settings_folder() / "profiles" / relative;
  return is_file(usual) ? usual : writable_profiles_folder() / relative;
}

Path writable_profiles_folder() { return writable_folder(settings_folder() / "profiles"); }

Path store_folder() { return state_folder(os::UserFolder::Data) / "store"; }

Paths store_folders() {
  Paths stores = {store_folder()};
  const std::optional<std::string> named = setting("CUKIT_STORES");
  for (const Path& folder : named ? split_search_path(*named) : Paths()) {
    // People also name the CUKIT_HOME that holds a store.
    const Path store = real_path(is_folder(folder / "store") ? folder / "store" : folder);
    const auto is_same = [&](const Path& other) { return real_path(other) == store; };
    if (std::ranges::none_of(stores, is_same)) stores.push_back(store);
  }
  return stores;
}

Path after_store_move(const Path& path) {
  if (os::stamp_of(path)) return path;
  for (Path old_store = path.parent_path(); old_store.has_relative_path();
       old_store = old_store.parent_path()) {
    if (old_store.filename() != "store") continue;
    for (const Path& store : store_folders()) {
      if (Path moved = store / path.lexically_relative(old_store); os::stamp_of(moved)) return moved;
    }
  }
  return path;
}

Path repairs_folder() { return writable_folder(state_folder(os::UserFolder::Data) / "repairs"); }
Path shims_folder() { return writable_folder(state_folder(os::UserFolder::Data) / "shims"); }
Path uses_folder() { return writable_folder(state_folder(os::UserFolder::Data) / "uses"); }
Path cache_folder() { return writable_folder(own_cache_folder()); }
Path own_cache_folder() { return state_folder(os::UserFolder::Cache); }

}  // namespace cukit
