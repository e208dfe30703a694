#include "setup/shell_hook.hpp"

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/home.hpp"
#include "base/text.hpp"
#include "detect/names.hpp"
#include "os/system.hpp"
#include "profile/script_environment.hpp"
#include "profile/shim.hpp"
#include "profile/undo_record.hpp"
#include "setup/active.hpp"
#include "setup/build_environment.hpp"
#include "setup/project/project.hpp"

namespace cukit {
namespace {

constexpr const char* kHookKey = "_CUKIT_HOOK_KEY";

// Changes whenever the toolchain of the current folder may have. Nothing outside a project.
std::optional<std::string> key_of_project() {
  KeyBuilder key;
  std::error_code folder_is_gone;
  const Path here = fs::current_path(folder_is_gone);
  const std::optional<Path> project = folder_is_gone ? std::nullopt : find_project_file(here);
  if (project) key.add_stamp(*project).add_stamp(project->parent_path() / "cukit.lock");
  try {
    const std::optional<VersionFile> version = find_version_file();
    const FolderChoice choice = kept_choice();
    if (!project && !version && !choice.names_tools()) return std::nullopt;
    if (version) key.add_stamp(version->file);
    if (choice.names_tools()) key.add(choice.folder.string());
  } catch (const Error& error) {
    key.add(error.what());
  }
  for (const char* name : {"CUKIT_PROFILE", "VIRTUAL_ENV", "CONDA_PREFIX"})
    key.add(os::variable(name).value_or(""));
  // cukit replaces these files whole, which changes their folder's stamp.
  const Path profiles = writable_profiles_folder();
  for (const char* folder : {".", "projects", "folders", "environments"}) key.add_stamp(profiles / folder);
  return key.add_stamp(store_folder()).key().substr(0, 16);
}

// Looking for tools runs those that it finds, and a relative entry of these lists leads into the project.
class WithoutRelativeFolders {
 public:
  WithoutRelativeFolders() {
    for (const char* name : {"PATH", "PYTHONPATH", "LD_LIBRARY_PATH"}) {
      before_[name] = os::variable(name);
      Strings folders = split(before_[name].value_or(""), os::platform().list_separator);
      std::erase_if(folders, [](const Path& folder) { return folder.is_relative(); });
      if (before_[name]) os::set_variable(name, join(folders, os::platform().list_separator));
    }
  }
  ~WithoutRelativeFolders() {
    for (const auto& [name, value] : before_) os::set_variable(name, value);
  }
  WithoutRelativeFolders(const WithoutRelativeFolders&) = delete;
  WithoutRelativeFolders& operator=(const WithoutRelativeFolders&) = delete;

 private:
  os::EnvironmentChanges before_;
};

Exports exports_for_project(const std::optional<std::string>& earlier_home, const Notify& notify) {
  const WithoutRelativeFolders guard;
  const ResolvedProfile resolved = active_profile(notify);
  const Toolchain& toolchain = resolved.toolchain;
  const DropIn drop_in = make_shim(resolved.profile, toolchain);
  if (drop_in.cuda_home.string() != earlier_home) notify(pair_title(toolchain.toolkit, toolchain.host));
  const Exports exports = build_exports(toolchain, drop_in);
  return os::is_windows() ? with_open_lists(exports, toolchain) : exports;
}

// A virtual environment's `deactivate` puts back the PATH of the time when it was activated, and with that
// the shim of a project that the shell has left since.
os::EnvironmentChanges drop_shims_left_behind() {
  const std::string_view separator = os::platform().list_separator;
  Strings folders = split(os::variable("PATH").value_or(""), separator);
  const auto is_left_behind = [](const Path& folder) {
    return folder.parent_path().parent_path() == shims_folder() &&
           folder.parent_path() != os::variable("CUDA_HOME").value_or("");
  };
  if (std::erase_if(folders, is_left_behind) == 0) return {};
  os::set_variable("PATH", join(folders, separator));
  return {{"PATH", os::variable("PATH")}};
}

}  // namespace

Exports changes_at_prompt(const Notify& notify) {
  const std::optional<std::string> key = key_of_project();
  if (key == os::variable(kHookKey)) return {.variables = drop_shims_left_behind()};
  const std::optional<std::string> earlier_home = os::variable("CUDA_HOME");
  os::EnvironmentChanges undone = undo_recorded_changes(kHookRecord);
  for (const auto& [name, value] : drop_shims_left_behind()) undone[name] = value;
  Exports exports;
  try {
    if (key) exports = exports_for_project(earlier_home, notify);
    if (key) exports.variables[kHookRecord] = undo_record(exports);
  } catch (const Error& error) {
    notify(error.hint().empty() ? error.what() : formatted("{}; {}", error.what(), error.hint()));
  }
  exports.variables.merge(undone);
  // The project may just have got its profile.
  exports.variables[kHookKey] = key_of_project();
  return exports;
}

}  // namespace cukit
