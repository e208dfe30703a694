#include "cache/storage/cache_folder.hpp"

#include "base/files.hpp"
#include "base/home.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "os/folders.hpp"
#include "os/system.hpp"

namespace cukit {
namespace {

using fs::perms;

constexpr perms kEveryoneSearches = perms::owner_exec | perms::group_exec | perms::others_exec;

perms permissions_of(const Path& path) {
  std::error_code problem;
  const perms found = fs::status(path, problem).permissions();
  return problem ? perms::none : found;
}

// The permissions of each folder within the cache's.
perms inner_permissions() {
  const perms outer = permissions_of(compile_cache_folder());
  perms inner = perms::owner_all | (outer & perms::set_gid);
  if ((outer & perms::group_write) != perms::none) inner |= perms::group_all;
  if ((outer & perms::others_write) != perms::none) inner |= perms::others_all;
  return inner;
}

// On Windows, a folder's own list of users passes to all within it.
void set_permissions(const Path& path, perms wanted) {
  std::error_code not_ours;
  if (!os::is_windows() && permissions_of(path) != wanted) fs::permissions(path, wanted, not_ours);
}

void set_file_permissions(const Path& file) {
  const perms inner = inner_permissions();
  set_permissions(file.parent_path(), inner);
  set_permissions(file, inner & perms::all & ~kEveryoneSearches);
}

}  // namespace

Path compile_cache_folder() {
  const std::optional<std::string> chosen = setting("CUKIT_CACHE_DIR");
  return chosen ? fs::absolute(*chosen) : cache_folder() / "compile";
}

Path entries_folder() { return compile_cache_folder() / "entries"; }
Path records_folder() { return compile_cache_folder() / "records"; }

std::optional<std::string> prepare_cache_folder() {
  const Path folder = compile_cache_folder();
  std::error_code problem;
  fs::create_directories(cache_folder(), problem);
  set_permissions(cache_folder(), perms::owner_all);
  if (fs::create_directories(folder, problem)) set_permissions(folder, perms::owner_all);
  const perms inner = inner_permissions();
  for (const Path& part : {entries_folder(), records_folder()}) {
    fs::create_directory(part, problem);
    const perms earlier = permissions_of(part);
    // A folder that its owner has made read-only stays so.
    if (earlier == inner || (earlier & perms::owner_write) == perms::none) continue;
    set_permissions(part, inner);
    // What was stored before the folder was shared is opened too.
    if ((inner & perms::all & ~earlier) == perms::none || permissions_of(part) != inner) continue;
    for (fs::recursive_directory_iterator entry(part, problem), end; !problem && entry != end;
         entry.increment(problem)) {
      if (is_file(entry->path())) set_file_permissions(entry->path());
    }
  }
  if (os::may_write_in(entries_folder())) return std::nullopt;
  return formatted(
      "this user cannot store results in the cache {}. Set CUKIT_CACHE_DIR to a folder of your own, or have "
      "its "
      "owner share it with `chmod -R g+rwXs`",
      folder);
}

bool write_cache_file(const Path& file, std::string_view bytes) {
  const bool is_written = try_write_file_atomically(file, bytes);
  if (is_written) set_file_permissions(file);
  return is_written;
}

void append_to_cache_file(const Path& file, std::string_view bytes) {
  const bool is_new = !is_file(file);
  try_append_to_file(file, bytes);
  if (is_new) set_file_permissions(file);
}

}  // namespace cukit
