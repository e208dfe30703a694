#include "setup/base_folder.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/settings.hpp"
#include "base/text.hpp"
#include "cache/compile_cache.hpp"
#include "os/system.hpp"
#include "setup/project/project.hpp"
#include "setup/python/attachment.hpp"

namespace cukit {
namespace {

// Under CUKIT_PROFILE nothing else reads the file, so a mistake in it must not stop the compile.
std::optional<Project> project_around(const Path& folder) {
  try {
    const std::optional<Path> file = find_project_file(folder);
    return file ? std::optional(read_project(*file)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// pip unpacks into pip-req-build-*, or into a folder within pip-install-* and its kin. uv unpacks into src
// somewhere below sdists-v*, and `python -m build` into a folder within build-via-sdist-*.
std::optional<Path> unpacked_project_around(const Path& folder) {
  Path found;
  bool is_in_uv_cache = false;
  bool is_next = false;
  for (const Path& part : folder) {
    found /= part;
    const std::string name = part.string();
    if (is_next || name.starts_with("pip-req-build-") || (is_in_uv_cache && name == "src")) return found;
    is_next = starts_with_any(name, {"pip-install-", "pip-wheel-", "pip-download-", "build-via-sdist-"});
    is_in_uv_cache = is_in_uv_cache || name.starts_with("sdists-v");
  }
  return std::nullopt;
}

bool is_made_by_tempfile(const Path& folder) {
  return folder.filename().string().starts_with("tmp") &&
         real_path(folder.parent_path()) == real_path(TempDir::temporary_folder());
}

Path checked_base(const std::string& written) {
  if (is_folder(written) && Path(written).is_absolute()) return written;
  throw Error(formatted("{} is `{}`, which is not the full path of a folder", setting_name("CUKIT_BASE_DIR"),
                        written),
              "name the project's folder, as in CUKIT_BASE_DIR=$PWD, or set it to auto or off",
              ExitCode::Usage);
}

}  // namespace

std::optional<BaseFolder> base_folder_for(const Paths& sources, Engine engine) {
  if (sources.empty()) return std::nullopt;
  const Path folder = fs::absolute(sources.front()).lexically_normal().parent_path();
  if (os::variable("CUKIT_BASE_DIR").value_or("auto") == "auto") {
    if (const std::optional<Project> project = project_around(folder); project && project->portable)
      return *project->portable ? std::optional(BaseFolder{project->file.parent_path()}) : std::nullopt;
  }
  const bool is_for_python = os::variable(kAttachedVariable).has_value();
  const std::string chosen = setting("CUKIT_BASE_DIR").value_or(is_for_python ? "auto" : "off");
  if (chosen == "off") return std::nullopt;
  std::optional<Path> unpacked = unpacked_project_around(folder);
  const bool is_compiled_at_run_time = !unpacked && is_for_python && chosen == "auto";
  // The folder will be gone in a moment, so its path is of no use in messages or line information.
  if (is_compiled_at_run_time && is_made_by_tempfile(folder)) return BaseFolder{folder};
  if (is_compiled_at_run_time) unpacked = folder;
  // Stand-ins serve only the cache, and only nvcc's stages show whether they are safe.
  if (unpacked)
    return engine == Engine::Nvcc && cache_mode() != CacheMode::Off
               ? std::optional(BaseFolder{*unpacked, false})
               : std::nullopt;
  return chosen == "auto" ? std::nullopt : std::optional(BaseFolder{checked_base(chosen)});
}

}  // namespace cukit
