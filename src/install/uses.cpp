#include "install/uses.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "install/store.hpp"
#include "install/wheels/linked_toolkit.hpp"
#include "os/files.hpp"

namespace cukit {
namespace {

// It holds the path and then its users, a line each. Its own time is that of the last use.
Path use_file(const Path& path) { return uses_folder() / hash_of(real_path(path).string()).substr(0, 16); }

std::optional<Use> read_use(const Path& file) {
  const Strings lines = try_read_lines(file);
  const auto age = age_of(file);
  if (lines.empty() || !age) return std::nullopt;
  return Use{lines.front(), {lines.begin() + 1, lines.end()}, *age};
}

}  // namespace

void record_use(const Path& path, const Path& user) {
  const Path file = use_file(path);
  const std::optional<Use> known = read_use(file);
  if (!known) try_write_file_atomically(file, formatted("{}\n", real_path(path)));
  if (!user.empty() && !contains(user.string(), "\n") && (!known || !has(known->users, user)))
    try_append_to_file(file, formatted("{}\n", user));
  // Every compile comes here.
  if (known && known->age > std::chrono::minutes(10)) os::touch(file);
}

std::optional<Use> last_use(const Path& path) { return read_use(use_file(path)); }

std::vector<Use> all_uses() {
  std::vector<Use> uses;
  for (const Path& file : entries_of(uses_folder())) {
    if (std::optional<Use> use = read_use(file)) uses.push_back(*std::move(use));
  }
  return uses;
}

void forget_absent_uses() {
  for (const Path& file : entries_of(uses_folder())) {
    std::error_code ignored;
    if (const std::optional<Use> use = read_use(file); use && !os::stamp_of(use->path))
      fs::remove(file, ignored);
  }
}

Paths installs_behind(const Path& path) {
  if (path.is_relative()) return {};
  for (const Path& spelling : {path.lexically_normal(), real_path(path)}) {
    for (Path folder = spelling; folder.has_relative_path(); folder = folder.parent_path()) {
      if (is_file(folder / kReceiptName)) return {real_path(folder)};
      if (const std::optional<LinkedParts> parts = linked_parts(folder)) {
        Paths installs = installs_behind(parts->compiler);
        append(installs, installs_behind(parts->target_cuda));
        return installs;
      }
    }
  }
  return {};
}

}  // namespace cukit
